// Preferred cluster affinity: each preference adds up to its weight to the score of the clusters that it selects.
import { clip } from '#api/words';
import type { MemberFacts } from '../member.js';
import type { Preference, PropertySorter } from '../schemas.js';
import { isFault, type Fault } from './fault.js';
import { labelMatcherOf } from './label-matcher.js';
import { readerOf } from './properties.js';

/** The score of each of the fleet's members, in the order given. */
export function scoresOf(members: readonly MemberFacts[], preferences: readonly Preference[]): Int32Array | Fault {
  const scores = new Int32Array(members.length);
  // The scheduler ignores a property selector in a preference.
  for (const { weight, preference } of preferences) {
    const shares = preference.propertySorter && sharesOf(members, preference.propertySorter);
    if (isFault(shares)) return shares;
    if (weight === 0) continue;
    const hasLabels = labelMatcherOf(preference.labelSelector);
    if (isFault(hasLabels)) return hasLabels;
    members.forEach(({ labels }, index) => {
      if (hasLabels(labels)) scores[index] = (scores[index] ?? 0) + roundAwayFromZero(weight * (shares?.[index] ?? 1));
    });
  }
  return scores;
}

/**
 * The share of the weight, from 0 to 1, that each member earns. The range is that of the whole fleet, including
 * clusters that cannot be picked.
 */
function sharesOf(members: readonly MemberFacts[], { name, sortOrder }: PropertySorter): number[] | Fault {
  const read = readerOf(name);
  const values: (number | undefined)[] = [];
  let [least, most] = [Infinity, -Infinity];
  for (const member of members) {
    const quantity = read(member);
    if (isFault(quantity)) return quantity;
    values.push(quantity?.approximate);
    if (!quantity) continue;
    if (!Number.isFinite(quantity.approximate))
      return { fault: `${member.name} reports a value of ${clip(name, 120)} that is too large to sort by` };
    least = Math.min(least, quantity.approximate);
    most = Math.max(most, quantity.approximate);
  }
  return values.map((value) => {
    if (value === undefined || least === most) return 0;
    const share = (value - least) / (most - least);
    return sortOrder === 'Descending' ? share : 1 - share;
  });
}

/** Go rounds -2.5 to -3, where Math.round returns -2. */
function roundAwayFromZero(value: number): number {
  return Math.sign(value) * Math.round(Math.abs(value));
}
