import { messageOf, unless } from '#api/errors';
import type { Hub } from '#controllers/desk/hub';
import { MEMBER } from '#fleet/kinds';
import { isCordoned } from '#fleet/taints';
import { amend, noteOn, NOTES, persistently, type Drain } from './amend.js';
import type { Progress } from './progress.js';
import { holdsLease } from './runner-lease.js';
import { startCommand, type ShellCommand } from './shell-command.js';

function succeededOf(drain: Drain): string[] {
  return noteOn(drain, 'succeeded')?.split(',') ?? [];
}

/** Runs the command for each drained cluster, records its success on the drain, and then uncordons the cluster. */
export class Upgrade {
  /** By cluster, the commands that have not ended. */
  readonly running = new Map<string, ShellCommand>();
  readonly faults: string[] = [];
  private readonly failing = new AbortController();
  /** Aborted by the first fault. */
  readonly failed = this.failing.signal;
  private readonly begun = new Set<string>();
  private readonly tasks = new Set<Promise<void>>();
  private latest?: Drain;
  private isStopped = false;

  constructor(
    private readonly hub: Hub,
    private readonly command: string,
    private readonly progress: Progress,
  ) {}

  see(drain: Drain): void {
    this.latest = drain;
    if (this.isStopped) return;
    if (!holdsLease(drain)) {
      this.fail(`another run has taken over the commands of drain ${drain.metadata.name}`);
      return;
    }
    for (const { name, phase } of drain.spec.paused ? [] : (drain.status?.clusters ?? [])) {
      if (phase !== 'AwaitingUncordon' || this.begun.has(name)) continue;
      if (this.tasks.size >= (drain.spec.maxConcurrentClusters ?? 1)) return;
      this.begun.add(name);
      const task: Promise<void> = this.attend(drain, name)
        .catch((error: unknown) => this.fail(`${name} stays cordoned: ${messageOf(error)}`))
        .finally(() => {
          this.tasks.delete(task);
          if (this.latest) this.see(this.latest);
        });
      this.tasks.add(task);
    }
  }

  /** Starts nothing more, and resolves once what is under way has ended and been recorded. */
  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.tasks);
  }

  private fail(fault: string): void {
    this.faults.push(fault);
    this.isStopped = true;
    this.failing.abort();
  }

  private async attend(drain: Drain, cluster: string): Promise<void> {
    const { hub, progress } = this;
    const member = await persistently(() => hub.get(MEMBER, { name: cluster }));
    if (isCordoned(member?.spec)) {
      if (!succeededOf(drain).includes(cluster) && !(await this.run(drain, cluster))) return;
      await unless(
        persistently(() => hub.uncordon(cluster)),
        'NotFound',
      );
    }
    progress.mark(cluster, 'uncordoned; waiting until it is healthy');
  }

  /** Says whether the command succeeded. */
  private async run(drain: Drain, cluster: string): Promise<boolean> {
    const { hub, progress } = this;
    if (this.isStopped) return false;
    progress.mark(cluster, 'running the command');
    const command = startCommand(this.command, cluster, (line) => progress.say(`[${cluster}] ${line}`));
    this.running.set(cluster, command);
    const failure = await command.failure;
    this.running.delete(cluster);

    if (failure) {
      progress.mark(cluster, `the command ${failure}`);
      this.fail(`the command ${failure} for ${cluster}, which stays cordoned`);
    }
    const recorded = amend(hub, drain, (current) => {
      if (!failure) return { notes: { [NOTES.succeeded]: [...new Set([...succeededOf(current), cluster])].join() } };
      // A pause that someone asked for is not for a rerun to lift.
      return current.spec.paused ? {} : { spec: { ...current.spec, paused: true }, notes: { [NOTES.failed]: cluster } };
    });
    await unless(recorded, 'NotFound').catch((error: unknown) => {
      const lost = failure
        ? 'the drain could not be paused'
        : 'its command succeeded, but that could not be recorded; uncordon it before a rerun';
      throw new Error(`${lost} (${messageOf(error)})`);
    });
    return !failure;
  }
}

/** Lifts the pause that a failed command left. */
export function resumeAfterFailure(hub: Hub, drain: Drain): Promise<Drain> {
  return amend(hub, drain, (current) =>
    noteOn(current, 'failed')
      ? { spec: { ...current.spec, paused: undefined }, notes: { [NOTES.failed]: undefined } }
      : {},
  );
}
