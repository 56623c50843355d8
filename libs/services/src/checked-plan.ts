import type { Plan } from '#api/drain-plan';
import { ApiError } from '#api/errors';
import { DRAIN, typeOf } from '#api/kind';
import type { DrainSpec } from '#api/kinds/drain';
import type { RebalancePlan, RebalanceScope } from '#api/rebalance-plan';
import { noneMatch, selects } from '#api/selector';
import type { Fleet } from '#fleet/fleet';
import { planDrain } from '#fleet/plan/planner';
import { planRebalance } from '#fleet/rebalance/rebalancer';
import { validated } from '#manifests/manifest';
import { requireTargets } from './require-targets.js';

/** Plans a drain. A spec that would be refused as a real drain is refused here too. */
export function checkedPlan(fleet: Fleet, given: DrainSpec, nowMs: number): Plan {
  const spec = validated(DRAIN, { ...typeOf(DRAIN), metadata: { name: 'plan' }, spec: given }).spec as DrainSpec;
  requireTargets(fleet, spec);
  return planDrain(fleet, spec, nowMs);
}

/** Plans a rebalance. A selector that matches nothing is refused, so that a typo does not pass for an even fleet. */
export function checkedRebalancePlan(
  fleet: Fleet,
  scope: RebalanceScope,
  toBeDrained: ReadonlySet<string>,
  nowMs: number,
): RebalancePlan {
  const { clusterSelector = {}, placementSelector } = scope;
  requireTargets(fleet, { clusterSelector });
  const pickN = fleet.placements.by('policy', 'PickN');
  if (placementSelector && !pickN.some(({ labels }) => selects(placementSelector, labels)))
    throw new ApiError('Invalid', noneMatch('PickN placement', placementSelector));
  return planRebalance(fleet, scope, toBeDrained, nowMs);
}
