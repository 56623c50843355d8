import type { Decision } from '#engine/decide';
import { canTake } from '#kubefleet/scheduler/filters';
import type { Fleet } from './fleet.js';
import { NEEDS_UPDATE_RUN } from './spare-cluster.js';

/** Adds a note to a granted eviction if the scheduler may put the copy back, or if nothing will replace it. */
export function withSchedulerNote(fleet: Fleet, key: string, decision: Decision, nowMs: number): Decision {
  const { action, target, phase, explanation } = decision;
  const [placement, member] = [fleet.placements.get(key), fleet.members.get(target?.slot ?? '')];
  // A placement that keeps all its copies gives the scheduler nothing to do.
  if (decision.surplus || explanation.code === 'ReplacementStarting') return decision;
  if (!placement || !target?.wanted || target.leaving || !(action === 'evict' || phase === 'WouldEvict'))
    return decision;

  let note: string | undefined;
  if (placement.external) {
    note = `Nothing replaces it by itself: ${NEEDS_UPDATE_RUN}`;
  } else if (placement.clusterNames?.includes(target.slot)) {
    note = `The PickFixed policy names ${target.slot}, so the scheduler will bring the copy back`;
  } else if (member && canTake(fleet, placement, member, nowMs)) {
    note = `No taint keeps it off ${target.slot}, so the scheduler may put it back`;
  }
  return note ? { ...decision, explanation: { ...explanation, message: `${explanation.message}. ${note}` } } : decision;
}
