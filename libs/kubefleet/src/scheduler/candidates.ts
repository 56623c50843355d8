import { listOf } from '#api/words';
import type { PlacementFacts } from '../placement.js';
import { holdersOf, schedule, type Holding } from './cycle.js';
import { isFault } from './fault.js';
import type { SchedulerCache } from './scheduler-cache.js';
import { explainShortage } from './shortage.js';

interface Candidates {
  /** The clusters that the scheduler would pick, in its order, for up to `count` more copies. */
  readonly picks: readonly string[];
  /** Why there are fewer than `count`, with the numbers. */
  readonly whyNoMore?: string;
}

/** What the scheduler would do if the placement had only the `staying` bindings, and the `excluded` clusters took none. */
export function candidatesFor(
  fleet: SchedulerCache,
  placement: PlacementFacts,
  { staying, excluded, count }: { staying: readonly Holding[]; excluded: ReadonlySet<string>; count: number },
  nowMs: number,
): Candidates {
  const none = (whyNoMore: string): Candidates => ({ picks: [], whyNoMore });
  const { deleting, unknownPolicyFields: unknown } = placement;
  if (count <= 0) return { picks: [] };
  if (deleting) return none('it is being deleted');
  // A field from a newer KubeFleet may rule out any cluster.
  if (unknown.length > 0) return none(`unmoor does not know ${listOf(unknown)}, which may rule out any cluster`);

  const request = { holders: holdersOf(fleet, staying), excluded, count };
  const picks = schedule(fleet, placement, request, nowMs);
  if (isFault(picks)) return none(`the scheduler can pick no cluster, because ${picks.fault}`);
  if (picks.length >= count) return { picks };
  return { picks, whyNoMore: explainShortage(fleet, placement, request, picks, nowMs) };
}
