// Where a rebalance may move one copy, and whether that move would be granted.
import type { Explanation } from '#api/kinds/eviction';
import type { BindingFacts } from '#kubefleet/binding';
import { currentSnapshot } from '../assess.js';
import type { Fleet } from '../fleet.js';
import { snapshotOf } from '../placement-snapshot.js';
import { decideEviction } from '../replacement/decide-eviction.js';
import { scoresWithout, suitableClusters } from '../replacement/pick-cluster.js';

/** The suitable clusters that neither the placement's spread nor its preferences rank below the copy's own. */
export function destinationsOf(fleet: Fleet, binding: BindingFacts, nowMs: number): Set<string> {
  const placement = fleet.placementOf(binding);
  // A copy that is starting or has failed is left to its rollout and its owner.
  if (!placement || binding.servingSinceMs === undefined) return new Set();
  const source = { fleet, placement, snapshot: snapshotOf(fleet, placement.key, nowMs), target: binding, nowMs };
  const isRanked = placement.preferences !== undefined || placement.spreadConstraints !== undefined;
  const own = isRanked ? scoresWithout(source).find(({ member }) => member.name === binding.slot) : undefined;
  const suitable = suitableClusters(source);
  // The scheduler would not pick the copy's own cluster again, so it has no score. Then only the best clusters will do.
  const floorOf = (score: 'spreadScore' | 'affinityScore'): number =>
    own?.[score] ?? Math.max(...suitable.map((each) => each[score]));
  const [spread, affinity] = [floorOf('spreadScore'), floorOf('affinityScore')];
  const fitting = suitable.filter(
    ({ spreadScore, affinityScore }) => spreadScore >= spread && affinityScore >= affinity,
  );
  return new Set(fitting.map(({ member }) => member.name));
}

/** Why `unmoor move --dry-run` would refuse the move, if it would. A health gate counts as open. */
export function refusalOfMove(
  fleet: Fleet,
  { placement = '', slot }: BindingFacts,
  toClusterName: string,
  nowMs: number,
): Explanation | undefined {
  const request = { slot, isMove: true, toClusterName, dryRun: true };
  const { phase, explanation } = decideEviction(fleet, currentSnapshot(fleet, placement, nowMs), request, nowMs);
  return phase === 'WouldEvict' ? undefined : explanation;
}
