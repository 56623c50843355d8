import { isDrainFinished } from '#api/codes';
import { ApiError, failedWith } from '#api/errors';
import { DRAIN } from '#api/kind';
import { follow } from '#controllers/desk/follow';
import type { Hub } from '#controllers/desk/hub';
import { deleteAsSeen } from '#store/port';
import { NO_HUB, unnoticed, UNNOTICED_MS } from '../pickup.js';
import { RUNTIME } from '../runtime.js';
import { hasPausedItself, type Drain } from './drain.js';

export interface Watcher {
  onChange?: (drain: Drain) => void;
  say: (line: string) => void;
  signal: AbortSignal;
  /** How long a hub may take to write the drain's first status. */
  pickupMs: number;
  /** Set if this run filed the drain, and so may take it back. */
  isOurs: boolean;
}

/** The drain once it has finished or paused itself, or as last seen on abort. Fails with `NotFound` if it is deleted. */
export async function followDrain(hub: Hub, filed: Drain, watcher: Watcher): Promise<Drain> {
  const { say, signal, pickupMs, isOurs } = watcher;
  const { name } = filed.metadata;
  const overdue = new AbortController();
  let { status } = filed;
  const timers = [
    RUNTIME.after(UNNOTICED_MS, () => status ?? say(unnoticed(`drain ${name}`))),
    RUNTIME.after(pickupMs, () => status ?? overdue.abort()),
  ];
  const onChange = (drain: Drain): void => {
    ({ status } = drain);
    watcher.onChange?.(drain);
  };
  const until = (drain: Drain, end: AbortSignal): Promise<Drain> =>
    follow(hub, DRAIN, drain, {
      isDone: (seen) => isDrainFinished(seen) || hasPausedItself(seen),
      onChange,
      onOutage: ({ message }) => say(`Trying again: ${message}`),
      runtime: RUNTIME,
      signal: end,
    });

  try {
    onChange(filed);
    const seen = await until(filed, AbortSignal.any([signal, overdue.signal]));
    if (seen.status ?? signal.aborted) return seen;
    try {
      // One that was left behind could cordon clusters days later, when nobody expects it.
      if (isOurs) await deleteAsSeen(hub, DRAIN, seen);
    } catch (error) {
      if (failedWith(error, 'Conflict')) return await until(seen, signal);
      throw error;
    }
    throw new ApiError('Expired', `no hub picked up drain ${name}${isOurs ? ', so it was withdrawn' : ''}; ${NO_HUB}`);
  } finally {
    for (const stop of timers) stop();
  }
}
