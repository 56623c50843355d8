import type { Shortfall } from '#api/kinds/drain';
import { refOf } from '#api/object';
import { listOf } from '#api/words';
import { availabilityOf, describeAvailability } from '#engine/availability';
import { hasFailed } from '#engine/unhealthy-eviction-policy';
import type { PlacementFacts } from '#kubefleet/placement';
import { candidatesFor } from '#kubefleet/scheduler/candidates';
import type { Fleet } from './fleet.js';
import { wouldLackNamespace } from './namespaces.js';
import { snapshotOf } from './placement-snapshot.js';
import { NEEDS_UPDATE_RUN } from './spare-cluster.js';

const clustersOf = (bindings: readonly { slot: string }[]): string => listOf(bindings.map(({ slot }) => slot));

/** Why the placement's missing copies have not arrived, beyond what the state of each binding says. */
function causesOf(fleet: Fleet, placement: PlacementFacts, expected: number, nowMs: number): string[] {
  const staying = fleet.bindings.by('placement', placement.key).filter(({ leaving, wanted }) => wanted && !leaving);
  const causes: string[] = [];
  const count = expected - staying.length;
  if (count > 0 && placement.policy === 'PickN') {
    const { picks, whyNoMore } = candidatesFor(fleet, placement, { staying, excluded: new Set(), count }, nowMs);
    if (picks.length > 0) causes.push(`the scheduler has yet to place it on ${listOf(picks)}`);
    if (whyNoMore !== undefined)
      causes.push(`no ${picks.length > 0 ? 'further ' : ''}cluster can take it: ${whyNoMore}`);
  } else if (count > 0) {
    const empty = placement.clusterNames?.filter((name) => !staying.some(({ slot }) => slot === name)) ?? [];
    causes.push(`it has no binding on ${listOf(empty)}`);
  }
  if (placement.external && (count > 0 || staying.some(({ placed }) => !placed))) causes.push(NEEDS_UPDATE_RUN);
  const stranded = staying.filter(
    ({ slot, servingSinceMs }) => servingSinceMs === undefined && wouldLackNamespace(fleet, placement, slot),
  );
  const { namespace = '' } = refOf(placement.key);
  if (stranded.length > 0) causes.push(`its namespace ${namespace} is not placed on ${clustersOf(stranded)}`);
  const starting = staying.filter(
    (copy) => copy.mayServe && copy.servingSinceMs === undefined && !hasFailed(copy, nowMs) && !stranded.includes(copy),
  );
  if (starting.length > 0) causes.push(`it may still be starting on ${clustersOf(starting)}`);
  return causes;
}

/** Which of the placements have fewer available copies than they expect, by key. PickAll expects no set number. */
export function shortfallsOf(fleet: Fleet, keys: Iterable<string>, nowMs: number): Shortfall[] {
  return [...new Set(keys)].sort().flatMap((key): Shortfall[] => {
    const placement = fleet.placements.get(key);
    if (placement?.expected === undefined || placement.deleting) return [];
    const { expected } = placement;
    const availability = availabilityOf(snapshotOf(fleet, key, nowMs), nowMs);
    if (availability.up.size >= expected) return [];
    const message = [describeAvailability(availability), ...causesOf(fleet, placement, expected, nowMs)].join('; ');
    return [{ placement: key, expected, available: availability.up.size, message }];
  });
}
