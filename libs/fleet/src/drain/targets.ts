import { isDrainFinished } from '#api/codes';
import type { ClusterDrain, DrainSpec } from '#api/kinds/drain';
import { noneMatch, selects } from '#api/selector';
import { didYouMean } from '#api/suggest';
import { listOf } from '#api/words';
import type { Fleet } from '../fleet.js';

/** The clusters that a drain is to take, in the order in which they start, or why there are none. */
export function targetsOf(
  fleet: Fleet,
  { clusterNames = [], clusterSelector }: DrainSpec,
): string[] | { fault: string } {
  const members = [...fleet.membersByZone().values()].flat();
  if (!clusterSelector) {
    const unknown = clusterNames.filter((name) => !fleet.members.get(name));
    if (unknown.length === 0) return [...new Set(clusterNames)];
    return { fault: `there is no member cluster ${listOf(unknown)}${didYouMean(unknown[0] ?? '', members)}` };
  }
  const selected = members.filter((name) => selects(clusterSelector, fleet.members.get(name)?.labels));
  return selected.length > 0 ? selected : { fault: noneMatch('member cluster', clusterSelector) };
}

/** The clusters that the drains have yet to empty. A copy that is put on one of them would have to move again. */
export function clustersToBeDrained(drains: Iterable<ClusterDrain>): Set<string> {
  const underWay = [...drains].filter((drain) => !isDrainFinished(drain));
  const clusters = underWay.flatMap(({ status }) => status?.clusters ?? []);
  return new Set(clusters.filter(({ phase }) => phase === 'Pending' || phase === 'Cordoning').map(({ name }) => name));
}
