import type { Verdict } from '#engine/decide';
import type { Fleet } from './fleet.js';
import { canTake } from './scheduler/filters.js';
import { NEEDS_UPDATE_RUN } from './spare.js';

/** Adds to a verdict that passes that the scheduler may undo it, or that nothing will make up for it, where that is so. */
export function withComeback(fleet: Fleet, key: string, verdict: Verdict, nowMs: number): Verdict {
  const { target, granted, phase, explanation } = verdict;
  const [placement, member] = [fleet.placements.get(key), fleet.members.get(target?.slot ?? '')];
  if (!placement || !target?.wanted || target.leaving || !(granted === true || phase === 'WouldEvict')) return verdict;

  let note: string | undefined;
  if (placement.external) {
    note = `Nothing replaces it by itself: ${NEEDS_UPDATE_RUN}`;
  } else if (placement.clusterNames?.includes(target.slot)) {
    note = `The PickFixed policy names ${target.slot}, so the scheduler will bring the copy back`;
  } else if (member && canTake(fleet, placement, member, nowMs)) {
    note = `No taint keeps it off ${target.slot}, so the scheduler may put it back`;
  }
  return note ? { ...verdict, explanation: { ...explanation, message: `${explanation.message}. ${note}` } } : verdict;
}
