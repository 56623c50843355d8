import { clustersRunningCommand, commandSuccesses, commandSuccessFor, noteOn, NOTES } from '#api/drain-notes';
import { messageOf, unless } from '#api/errors';
import { DRAIN } from '#api/kind';
import type { ClusterProgress } from '#api/kinds/drain';
import type { Hub } from '#controllers/desk/hub';
import { everyOf } from '#controllers/desk/listing';
import { keepsCordon } from '#fleet/drain/return-to-service';
import { MEMBER } from '#fleet/kinds';
import { isCordoned } from '#fleet/taints';
import { amend, persistently, type Amendment } from './amend.js';
import type { Drain } from './drain.js';
import type { Progress } from './progress.js';
import { holdsLease } from './runner-lease.js';
import { startCommand, type ShellCommand } from './shell-command.js';

/** While this note names a cluster, the hub does not take an uncordon for the end of its upgrade. */
function runningNote(drain: Drain, cluster: string, isRunning: boolean): Amendment['notes'] {
  const others = clustersRunningCommand(drain).filter((name) => name !== cluster);
  return { [NOTES.running]: [...others, ...(isRunning ? [cluster] : [])].join() || undefined };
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
    for (const cluster of drain.spec.paused ? [] : (drain.status?.clusters ?? [])) {
      const { name, phase } = cluster;
      if (phase !== 'AwaitingUncordon' || this.begun.has(name)) continue;
      if (this.tasks.size >= (drain.spec.maxConcurrentClusters ?? 1)) return;
      this.begun.add(name);
      const task: Promise<void> = this.attend(drain, cluster)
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

  private async attend(drain: Drain, turn: ClusterProgress): Promise<void> {
    const { hub, progress } = this;
    const { name: cluster } = turn;
    const success = commandSuccessFor(drain, cluster);
    // It is noted before the cordon is checked, so that the hub knows of the command at any uncordon that the check misses.
    if (!success && !(await this.noteRunning(drain, cluster, true))) return;
    const member = await persistently(() => hub.get(MEMBER, { name: cluster }));
    const isOut = member !== undefined && isCordoned(member.spec);
    const willRun = !success && isOut && !this.isStopped;
    if (!success && !willRun) await this.noteRunning(drain, cluster, false);
    if (!isOut) {
      const how = success ? 'uncordoned' : 'uncordoned by someone else, so the command is not run';
      progress.mark(cluster, `${how}; waiting until it is back in service`);
      return;
    }
    if (!success && (!willRun || !(await this.run(drain, cluster)))) return;
    const isKept = keepsCordon((this.latest ?? drain).spec, turn);
    if (!isKept && success && success !== `${cluster}@${member.metadata.generation}`) {
      throw new Error(
        'it has changed since its command succeeded, so this cordon may be a new one; uncordon it yourself',
      );
    }
    progress.mark(cluster, isKept ? 'its earlier cordon is kept' : await this.uncordon(cluster));
  }

  /** Says what was done. Of several drains that have a cluster out, the last to end its command lifts the cordon. */
  private async uncordon(cluster: string): Promise<string> {
    const listing = persistently(() => everyOf(this.hub, [DRAIN]));
    const other = (await unless(listing, 'Forbidden'))?.find((drain) =>
      clustersRunningCommand(drain).includes(cluster),
    );
    if (other) return `left cordoned, since drain ${other.metadata.name} is still running its command for it`;
    const uncordoning = persistently(() => this.hub.uncordon(cluster));
    await unless(uncordoning, 'NotFound');
    return 'uncordoned; waiting until it is back in service';
  }

  /** Says whether the drain is still this run's. */
  private async noteRunning(drain: Drain, cluster: string, isRunning: boolean): Promise<boolean> {
    const edit = (current: Drain): Amendment =>
      holdsLease(current) ? { notes: runningNote(current, cluster, isRunning) } : {};
    const noted = await unless(amend(this.hub, drain, edit), 'NotFound');
    return noted !== undefined && holdsLease(noted);
  }

  /** Says whether the command succeeded, and the drain is still this run's to uncordon for. */
  private async run(drain: Drain, cluster: string): Promise<boolean> {
    const { hub, progress } = this;
    progress.mark(cluster, 'running the command');
    const command = startCommand(this.command, cluster, (line) => progress.say(`[${cluster}] ${line}`));
    this.running.set(cluster, command);
    const failure = await command.failure;
    this.running.delete(cluster);

    if (failure) {
      progress.mark(cluster, `the command ${failure}`);
      this.fail(`the command ${failure} for ${cluster}, which stays cordoned`);
    }
    const record = (generation = 0): Promise<Drain> =>
      amend(hub, drain, (current) => {
        // The run that took over may be running the command too, and only it knows when that ends.
        if (!holdsLease(current)) return {};
        const notes = runningNote(current, cluster, false);
        const succeeded = [...new Set([...commandSuccesses(current), `${cluster}@${generation}`])].join();
        if (!failure) return { notes: { ...notes, [NOTES.succeeded]: succeeded } };
        // A pause that someone asked for is not for a rerun to lift.
        return current.spec.paused
          ? { notes }
          : { spec: { ...current.spec, paused: true }, notes: { ...notes, [NOTES.failed]: cluster } };
      });
    const recording = persistently(() => hub.get(MEMBER, { name: cluster })).then((member) =>
      record(member?.metadata.generation),
    );
    const recorded = await unless(recording, 'NotFound').catch((error: unknown) => {
      const lost = failure
        ? 'the drain could not be paused'
        : 'its command succeeded, but that could not be recorded; uncordon it before a rerun';
      throw new Error(`${lost} (${messageOf(error)})`);
    });
    return !failure && recorded !== undefined && holdsLease(recorded);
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
