// Whether KubeFleet would deliver, and keep, one binding more than a placement expects.
import { listOf } from '#api/words';
import { stayingCopies } from '#engine/availability';
import { titleOf } from '#engine/budgets';
import type { Copy, Snapshot } from '#engine/model';
import { budgetWithReplaceFirst } from '#engine/replace-first';
import type { PlacementFacts } from '#kubefleet/placement';
import type { Fleet } from '../fleet.js';

/** Why the placement can never have an extra copy, as a clause. */
export function whyNoSurge({ key, policy, external, noSurge }: PlacementFacts): string | undefined {
  if (policy === 'PickAll') return `${key} is PickAll, so it is on every cluster that suits it already`;
  if (policy === 'PickFixed') return `${key} is PickFixed, so only its policy can name another cluster`;
  if (external) return `the strategy of ${key} is External, so only a staged update run delivers a new copy`;
  return noSurge ? `the rollout of ${key} has maxSurge: 0, so it delivers no extra copy` : undefined;
}

/** Why no replacement may be started or kept for the placement, however long one waits, as a clause. */
export function whyNoExtraCopy(placement: PlacementFacts, snapshot: Snapshot): string | undefined {
  const singleton = budgetWithReplaceFirst(snapshot, false);
  if (singleton)
    return `${titleOf(singleton)} sets replaceFirst: false, which forbids an extra copy of ${placement.key}`;
  return whyNoSurge(placement);
}

/** In embedded mode a placement's status is whatever was loaded, and no scheduler keeps it current. */
export function awaitsScheduler(fleet: Fleet, placement: PlacementFacts): boolean {
  return fleet.mode === 'kubernetes' && placement.awaitsScheduler === true;
}

/**
 * What must happen before an extra binding is created, as a phrase that follows "it waits for". Until then the
 * scheduler is awake or about to wake, and would trim it.
 */
export function awaitedBeforeSurge(fleet: Fleet, placement: PlacementFacts, snapshot: Snapshot): string | undefined {
  if (awaitsScheduler(fleet, placement)) return `KubeFleet's scheduler to act on the latest spec of ${placement.key}`;
  const staying = new Set<Copy>(stayingCopies(snapshot));
  const going = snapshot.copies.filter((copy) => !staying.has(copy)).map(({ slot }) => slot);
  if (going.length > 0) return `${placement.key} to finish leaving ${listOf(going.sort())}`;
  const { expected = 0 } = placement;
  return staying.size === expected
    ? undefined
    : `KubeFleet's scheduler to bring ${placement.key} from ${staying.size} bindings to ${expected}`;
}
