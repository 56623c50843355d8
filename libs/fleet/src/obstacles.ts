// What an eviction would harm besides its own placement's count. Force overrides these, as it does a budget.
import { listOf } from '#api/words';
import type { Copy, Obstacle } from '#engine/snapshot';
import type { BindingFacts } from './binding.js';
import type { Fleet } from './fleet.js';
import { namespaceUseOf } from './namespaces.js';
import type { PlacementFacts } from './placement.js';

/** "team is the last carrier of the namespace team on east-1, where team/api has a copy" */
export function describeCarrier(
  { key, carries }: PlacementFacts,
  cluster: string,
  dependents: readonly BindingFacts[],
): string {
  const namespaces = [...new Set(dependents.map(({ namespace = '' }) => namespace))].sort();
  const inside = [...new Set(dependents.map(({ placement, name }) => placement ?? name))].sort();
  const isKnown = namespaces.every((name) => carries?.names.includes(name));
  const role = isKnown ? 'is the last carrier of' : 'selects namespaces by label, and may be the last carrier of';
  const where = `where ${listOf(inside)} ${inside.length === 1 ? 'has a copy' : 'have copies'}`;
  return `${key} ${role} the ${namespaces.length === 1 ? 'namespace' : 'namespaces'} ${listOf(namespaces)} on ${cluster}, ${where}`;
}

export function namespaceInUse(
  fleet: Fleet,
  placement: PlacementFacts,
  target: Pick<Copy, 'uid' | 'slot' | 'placed'>,
): Obstacle | undefined {
  const { dependents } = namespaceUseOf(fleet, placement, target);
  if (!target.placed || dependents.length === 0) return undefined;
  const message = `${describeCarrier(placement, target.slot, dependents)} that would be deleted with it; evict what is inside first`;
  return { code: 'NamespaceInUse', message };
}

/** KubeFleet runs them only for an External placement, whose strategy cannot be changed back. */
function updateRunActive(fleet: Fleet, { key, external }: PlacementFacts, target: Copy): Obstacle | undefined {
  // A run cannot get past a dead member either, so holding its copy would save nothing.
  if (target.dead) return undefined;
  const runs = fleet.updateRuns.by('placement', key).map((run) => run.key);
  if (runs.length > 0) {
    const message = `the staged update run ${listOf(runs.sort())} is rolling ${key} out, and would fail for good if its clusters changed; let it finish`;
    return { code: 'UpdateRunActive', message };
  }
  if (!external || fleet.updateRunsProblem === undefined) return undefined;
  return {
    code: 'UpdateRunActive',
    message: `it is not known whether a staged update run is rolling ${key} out: ${fleet.updateRunsProblem}`,
  };
}

export function obstaclesTo(fleet: Fleet, placement: PlacementFacts, target: Copy): Obstacle[] {
  return [namespaceInUse(fleet, placement, target), updateRunActive(fleet, placement, target)].filter(
    (each) => each !== undefined,
  );
}
