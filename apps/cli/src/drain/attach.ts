// Stays attached to a drain until it ends: shows its progress and runs its --exec commands. The first Ctrl-C detaches,
// the second sends the commands SIGTERM, and the third SIGKILL.
import type { UnmoorClient } from '#api/unmoor-client';
import { isDrainFinished } from '#api/codes';
import { commandAnnotationOf } from '#api/drain-annotations';
import { listOf } from '#api/words';
import { EXIT } from '../exit-codes.js';
import { SIGNALS } from '../interrupt.js';
import { earlierCordonLine } from '../output/drain-printer.js';
import { ExecRunner, resumeAfterFailure } from './exec-runner.js';
import { followDrain, type FollowOptions } from './follow-drain.js';
import { createReporter } from './progress-reporter.js';
import { acquireLease, holdsLease, renewLease } from './runner-lease.js';
import type { Drain } from './stored-drain.js';

export interface AttachOptions extends Pick<FollowOptions, 'pickupTimeoutMs' | 'createdByUs'> {
  exec?: string;
  /** The command line that attaches to this drain. */
  attachCommand: string;
}

export interface AttachResult {
  drain: Drain;
  /** Why the --exec commands stopped early, if they did. */
  errors: readonly string[];
}

export async function attachToDrain(
  client: UnmoorClient,
  drain: Drain,
  { exec, attachCommand, ...rest }: AttachOptions,
): Promise<AttachResult> {
  if (isDrainFinished(drain)) return { drain, errors: [] };
  const progress = createReporter({ attachCommand, runsCommands: exec !== undefined });
  const runner = exec === undefined ? undefined : new ExecRunner(client, exec, progress);
  const detached = new AbortController();
  let signals = 0;
  const onSignal = (): void => {
    detached.abort();
    const commands = [...(runner?.running.values() ?? [])];
    if (++signals === 1) return;
    for (const command of commands) command.kill(signals === 2 ? 'SIGTERM' : 'SIGKILL');
    // No command is running, so what delays the exit is a server that does not answer. Do not wait for it.
    if (commands.length === 0) process.exit(EXIT.interrupted);
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);

  const log = (line: string): void => progress.log(line);
  // Each cluster that was cordoned before the drain reached it gets one warning.
  const warned = new Set<string>();
  const onChange = (seen: Drain): void => {
    for (const line of seen.status?.clusters?.flatMap((cluster) => earlierCordonLine(seen.spec, cluster) ?? []) ?? []) {
      if (!warned.has(line)) log(line);
      warned.add(line);
    }
    progress.show(seen);
  };
  const options = { ...rest, log, signal: detached.signal, onChange };
  try {
    if (!runner) return { drain: await followDrain(client, drain, options), errors: [] };
    return { drain: await followWithExec(client, drain, runner, options), errors: runner.errors };
  } finally {
    progress.close();
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}

async function followWithExec(
  client: UnmoorClient,
  found: Drain,
  runner: ExecRunner,
  options: FollowOptions,
): Promise<Drain> {
  let drain = await acquireLease(client, found, options);
  if (!holdsLease(drain)) return drain;
  const done = new AbortController();
  const renewing = renewLease(client, drain, done.signal);
  const onChange = (seen: Drain): void => {
    options.onChange?.(seen);
    runner.onChange(seen);
  };
  try {
    const failedOn = commandAnnotationOf(drain, 'failed');
    if (failedOn) {
      options.log(`Resuming: the command failed for ${failedOn} last time.`);
      drain = await resumeAfterFailure(client, drain);
    }
    const signal = AbortSignal.any([options.signal, runner.failed]);
    return await followDrain(client, drain, { ...options, onChange, signal });
  } finally {
    const stopped = runner.stop();
    if (runner.running.size > 0) {
      const fix = options.signal.aborted ? 'Ctrl-C again' : 'Ctrl-C twice';
      options.log(`Waiting for the command to end for ${listOf([...runner.running.keys()])}. ${fix} stops it.`);
    }
    await stopped;
    done.abort();
    await renewing;
  }
}
