// What an eviction would harm besides its own placement's count. Force overrides these, as it does a budget.
import { listOf } from '#api/words';
import type { Copy, Obstacle } from '#engine/model';
import type { BindingFacts } from '#kubefleet/binding';
import type { PlacementFacts } from '#kubefleet/placement';
import type { Fleet } from './fleet.js';
import { namespaceUseOf } from './namespaces.js';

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

/** KubeFleet has update runs only for External placements, so a failure to read the runs holds only those. */
function updateRunActive(fleet: Fleet, { key, external }: PlacementFacts, target: Copy): Obstacle | undefined {
  // An update run cannot get past a dead member anyway, so keeping the copy there would not save the run.
  if (target.dead) return undefined;
  const runs = fleet.updateRuns.by('placement', key).map((run) => run.key);
  if (runs.length > 0) {
    const message = `the staged update run ${listOf(runs.sort())} is rolling ${key} out, and would fail for good if its clusters changed; let it finish`;
    return { code: 'UpdateRunActive', message };
  }
  if (!external || fleet.updateRunsProblem === undefined) return undefined;
  const message = `it is not known whether a staged update run is rolling ${key} out: ${fleet.updateRunsProblem}`;
  return { code: 'UpdateRunActive', message };
}

export function obstaclesTo(fleet: Fleet, placement: PlacementFacts, target: Copy): Obstacle[] {
  const obstacles = [namespaceInUse(fleet, placement, target), updateRunActive(fleet, placement, target)];
  return obstacles.filter((each) => each !== undefined);
}
