import type { BindingFacts } from '../binding.js';
import type { PlacementFacts } from '../placement.js';
import { holdersOf, schedule } from './cycle.js';
import { isFault } from './fault.js';
import type { SchedulerCache } from './scheduler-cache.js';

/**
 * Where the copies that a placement lacks would go, in order. Policy fields that unmoor does not know are ignored.
 * A pick may hold an Unscheduled binding of the placement, which KubeFleet then takes back instead of making another.
 */
export function pickClusters(fleet: SchedulerCache, placement: PlacementFacts, nowMs: number): string[] {
  const holders = holdersOf(fleet, fleet.bindings.by('placement', placement.key));
  const count = (placement.policy === 'PickN' ? (placement.expected ?? 0) : Infinity) - holders.size;
  if (placement.deleting || count <= 0) return [];
  const picks = schedule(fleet, placement, { holders, count }, nowMs);
  return isFault(picks) ? [] : picks;
}

/** The Unscheduled binding that KubeFleet would reuse if it picked this cluster, if there is one. */
export function unscheduledOn(fleet: SchedulerCache, placement: string, cluster: string): BindingFacts | undefined {
  return fleet.bindings
    .by('placement', placement)
    .find(({ slot, wanted, leaving }) => slot === cluster && !wanted && !leaving);
}
