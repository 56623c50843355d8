import type { DrainSpec } from '#api/kinds/drain';
import { labelOf } from '#api/object';
import { formatSelector, selects } from '#api/selector';
import { didYouMean } from '#api/suggest';
import { compareText, listOf } from '#api/words';
import type { Fleet } from '../fleet.js';
import type { MemberFacts } from '../member.js';
import { ZONE_LABEL } from '../scheduler.js';

/** The clusters that a drain is to take, in the order of their turns, or why there are none. */
export function targetsOf(
  fleet: Pick<Fleet, 'members'>,
  spec: Pick<DrainSpec, 'clusterNames' | 'clusterSelector'>,
): string[] | { fault: string } {
  const members = [...fleet.members.values()];
  const { clusterNames = [], clusterSelector } = spec;
  if (!clusterSelector) {
    const unknown = clusterNames.filter((name) => !fleet.members.get(name));
    if (unknown.length === 0) return [...new Set(clusterNames)];
    const hint = didYouMean(
      unknown[0] ?? '',
      members.map(({ name }) => name),
    );
    return { fault: `there is no member cluster ${listOf(unknown)}${hint}` };
  }
  const zoneOf = ({ labels }: MemberFacts): string => labelOf(labels, ZONE_LABEL) ?? '';
  const selected = members
    .filter(({ labels }) => selects(clusterSelector, labels))
    .sort((a, b) => compareText(zoneOf(a), zoneOf(b)) || compareText(a.name, b.name));
  return selected.length > 0
    ? selected.map(({ name }) => name)
    : { fault: `no member cluster matches the selector "${formatSelector(clusterSelector)}"` };
}
