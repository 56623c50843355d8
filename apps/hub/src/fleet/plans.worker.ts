// A plan is returned as the bytes of its JSON, since it can be tens of megabytes and the controller's thread need not read it.
import type { Diagnosis } from '#api/assessment';
import type { RebalanceScope } from '#api/rebalance-plan';
import { diagnose } from '#fleet/doctor/budget-checks';
import { checkedPlan, checkedRebalancePlan } from '#services/checked-plan';
import { resultOf, type TaskResult } from '../workers/task-result.js';
import { fleetOf, type FleetCopy } from './fleet-copy.js';
import { drainSpecIn } from './plan-request.js';

function jsonOf(task: () => object): TaskResult<Uint8Array> {
  return resultOf(() => new TextEncoder().encode(JSON.stringify(task())));
}

export function drain({ fleet, body }: { fleet: FleetCopy; body: Uint8Array }): TaskResult<Uint8Array> {
  return jsonOf(() => checkedPlan(fleetOf(fleet), drainSpecIn(body), fleet.nowMs));
}

export function rebalance(input: {
  fleet: FleetCopy;
  scope: RebalanceScope;
  toBeDrained: ReadonlySet<string>;
}): TaskResult<Uint8Array> {
  const { fleet, scope, toBeDrained } = input;
  return jsonOf(() => checkedRebalancePlan(fleetOf(fleet), scope, toBeDrained, fleet.nowMs));
}

export function doctor({ fleet }: { fleet: FleetCopy }): TaskResult<Diagnosis[]> {
  return resultOf(() => diagnose(fleetOf(fleet), fleet.nowMs));
}
