// Staying with a drain until it ends: its progress, its commands, and what a signal does to both.
import { isDrainFinished } from '#api/codes';
import { noteOn } from '#api/drain-notes';
import { listOf } from '#api/words';
import type { Hub } from '#controllers/desk/hub';
import { EXIT } from '../exit.js';
import { SIGNALS } from '../interrupt.js';
import { followDrain, type Watcher } from './following.js';
import type { Drain } from './drain.js';
import { progressFor, type Progress } from './progress.js';
import { holdsLease, keepLease, takeLease } from './runner-lease.js';
import { resumeAfterFailure, Upgrade } from './upgrade.js';

export interface Attendance extends Pick<Watcher, 'pickupMs' | 'isOurs'> {
  exec?: string;
  /** The command line that attaches to this drain. */
  again: string;
}

export interface Ending {
  drain: Drain;
  /** Why a rolling upgrade stopped. */
  faults: readonly string[];
}

export async function attend(hub: Hub, drain: Drain, { exec, again, ...pickup }: Attendance): Promise<Ending> {
  if (isDrainFinished(drain)) return { drain, faults: [] };
  const progress = progressFor({ again, runsCommands: exec !== undefined });
  const upgrade = exec === undefined ? undefined : new Upgrade(hub, exec, progress);
  const detached = new AbortController();
  let signals = 0;
  const onSignal = (): void => {
    detached.abort();
    const commands = [...(upgrade?.running.values() ?? [])];
    if (++signals === 1) return;
    for (const command of commands) command.kill(signals === 2 ? 'SIGTERM' : 'SIGKILL');
    // With no command to stop, the user is waiting for a hub that does not answer.
    if (commands.length === 0) process.exit(EXIT.interrupted);
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);

  const say = (line: string): void => progress.say(line);
  const watcher = { ...pickup, say, signal: detached.signal, onChange: (seen: Drain) => progress.show(seen) };
  try {
    const last = await (upgrade
      ? upgradeAlong(hub, drain, upgrade, progress, watcher)
      : followDrain(hub, drain, watcher));
    return { drain: last, faults: upgrade?.faults ?? [] };
  } finally {
    progress.close();
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}

async function upgradeAlong(
  hub: Hub,
  found: Drain,
  upgrade: Upgrade,
  progress: Progress,
  watcher: Watcher,
): Promise<Drain> {
  let drain = await takeLease(hub, found, watcher.say, watcher.signal);
  if (!holdsLease(drain)) return drain;
  const over = new AbortController();
  const leased = keepLease(hub, drain, over.signal);
  const onChange = (seen: Drain): void => {
    progress.show(seen);
    upgrade.see(seen);
  };
  try {
    const failedOn = noteOn(drain, 'failed');
    if (failedOn) {
      watcher.say(`Resuming: the command failed for ${failedOn} last time.`);
      drain = await resumeAfterFailure(hub, drain);
    }
    return await followDrain(hub, drain, {
      ...watcher,
      onChange,
      signal: AbortSignal.any([watcher.signal, upgrade.failed]),
    });
  } finally {
    const stopped = upgrade.stop();
    if (upgrade.running.size > 0) {
      const fix = watcher.signal.aborted ? 'Ctrl-C again' : 'Ctrl-C twice';
      watcher.say(`Waiting for the command to end for ${listOf([...upgrade.running.keys()])}. ${fix} stops it.`);
    }
    await stopped;
    over.abort();
    await leased;
  }
}
