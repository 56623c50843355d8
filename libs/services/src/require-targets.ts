import { ApiError } from '#api/errors';
import type { DrainSpec } from '#api/kinds/drain';
import type { LabelSelector } from '#api/kinds/label-selector';
import { labelOf } from '#api/object';
import { didYouMean } from '#api/suggest';
import { listOf } from '#api/words';
import { targetsOf } from '#fleet/drain/targets';
import type { Fleet } from '#fleet/fleet';

/** The clusters that a drain selects. If there are none, it fails with `Invalid` and points out a likely typo. */
export function requireTargets(fleet: Fleet, spec: DrainSpec): string[] {
  const targets = targetsOf(fleet, spec);
  if (!('fault' in targets)) return targets;
  throw new ApiError('Invalid', targets.fault + selectorHint(fleet, spec.clusterSelector));
}

function selectorHint(fleet: Fleet, { matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string {
  const labels = [...fleet.members.values()].map((member) => member.labels);
  if (labels.length === 0) return '; this fleet has no member clusters';
  const keys = [...new Set(labels.flatMap((each) => Object.keys(each)))].sort();
  const requirements = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, values: [value] })),
    ...matchExpressions.filter(({ operator }) => operator === 'In' || operator === 'Exists'),
  ];
  for (const { key, values = [] } of requirements) {
    if (!keys.includes(key)) {
      const prefixed = keys.find((known) => known.endsWith(`/${key}`));
      return prefixed ? `; did you mean "${prefixed}"?` : didYouMean(key, keys) || `; none has the label ${key}`;
    }
    const known = [...new Set(labels.flatMap((each) => labelOf(each, key) ?? []))].sort();
    const unknown = values.find((value) => !known.includes(value));
    if (unknown !== undefined) return didYouMean(unknown, known) || `; the values of ${key} are ${listOf(known)}`;
  }
  return '';
}
