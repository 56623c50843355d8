import type { Shortfall } from '#api/kinds/drain';
import { refOf } from '#api/object';
import { listOf } from '#api/words';
import { censusOf, describe } from '#engine/census';
import { hasFailed } from '#engine/unavailable';
import type { Fleet } from './fleet.js';
import { wouldLackNamespace } from './namespaces.js';
import type { PlacementFacts } from './placement.js';
import { candidatesFor } from './scheduler/spares.js';
import { snapshotOf } from './snapshot.js';
import { NEEDS_UPDATE_RUN } from './spare.js';

/** What keeps the copies that it lacks from coming, beyond the state of each binding. */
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
  const bare = staying.filter(
    ({ slot, servingSinceMs }) => servingSinceMs === undefined && wouldLackNamespace(fleet, placement, slot),
  );
  if (bare.length > 0)
    causes.push(
      `its namespace ${refOf(placement.key).namespace ?? ''} is not placed on ${listOf(bare.map(({ slot }) => slot))}`,
    );
  const starting = staying.filter(
    (copy) => copy.mayServe && copy.servingSinceMs === undefined && !hasFailed(copy, nowMs) && !bare.includes(copy),
  );
  if (starting.length > 0) causes.push(`it may still be starting on ${listOf(starting.map(({ slot }) => slot))}`);
  return causes;
}

/** Those of the placements that have fewer available copies than they should, in order. PickAll has no such number. */
export function shortfallsOf(fleet: Fleet, keys: Iterable<string>, nowMs: number): Shortfall[] {
  return [...new Set(keys)].sort().flatMap((key): Shortfall[] => {
    const placement = fleet.placements.get(key);
    if (placement?.expected === undefined || placement.deleting) return [];
    const { expected } = placement;
    const census = censusOf(snapshotOf(fleet, key, nowMs), nowMs);
    if (census.up.size >= expected) return [];
    const message = [describe(census), ...causesOf(fleet, placement, expected, nowMs)].join('; ');
    return [{ placement: key, expected, available: census.up.size, message }];
  });
}
