import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import type { PlacementFacts } from '../placement.js';
import { canTake } from './filters.js';

export interface Candidates {
  /** The clusters that the scheduler would pick, in its order, for up to `count` more copies. */
  readonly picks: readonly string[];
  /** Why there are fewer than `count`, with the numbers. */
  readonly whyNoMore?: string;
}

/** What the scheduler would do if the placement had only the `staying` bindings, and the `excluded` clusters took none. */
export function candidatesFor(
  fleet: Fleet,
  placement: PlacementFacts,
  { staying, excluded, count }: { staying: readonly BindingFacts[]; excluded: ReadonlySet<string>; count: number },
  nowMs: number,
): Candidates {
  const taken = new Set([...excluded, ...staying.map(({ slot }) => slot)]);
  const picks = [...fleet.members.values()]
    .filter((member) => !taken.has(member.name) && canTake(fleet, placement, member, nowMs))
    .map(({ name }) => name)
    .sort()
    .slice(0, count);
  return picks.length < count
    ? { picks, whyNoMore: 'no other cluster passes the filters of the scheduler' }
    : { picks };
}
