import { conditionsOf, type ConditionInput } from '#api/conditions';
import type { PodBudgetStatus } from '#api/kinds/pod-budget';
import { noneMatch } from '#api/selector';
import { countOf } from '#api/words';
import { budgetStatusOf } from '#engine/budget-status';
import { budgetConditionsOf, numbersOf } from '#fleet/budget-conditions';
import { describeUnseen, type PodState } from './decision/pod-state.js';

const MAX_UNSEEN = 20;

export function podBudgetStatusOf(state: PodState, clusters: number, nowMs: number): PodBudgetStatus {
  const { object, budget, snapshot, unseenClusters, whyExpectedUnknown } = state;
  const size = snapshot.expected ?? snapshot.copies.length;
  const current = budgetStatusOf(snapshot, budget, size, nowMs);
  const hasPods = size > 0 || snapshot.copies.length > 0;
  const whyNone =
    clusters === 0
      ? noneMatch('member cluster', object.spec.clusterSelector)
      : noneMatch(`pod in namespace ${object.spec.namespace}`, object.spec.selector);
  const type = 'SelectsPods';
  const counts = `it counts ${countOf(size, 'pod')} in ${countOf(clusters, 'cluster')}`;
  const selects = hasPods
    ? { type, holds: true, reason: 'Selected', message: counts }
    : { type, holds: false, reason: 'NoPods', message: `budget ${budget.name} guards nothing: ${whyNone}` };
  const unseen = describeUnseen(state);
  const seesMembers = unseen
    ? { type: 'SeesMembers', holds: false, reason: 'MemberUnreachable', message: unseen }
    : { type: 'SeesMembers', holds: true, reason: 'Seen', message: 'every selected member can be read' };
  const refuseIfUnknown = (condition: ConditionInput): ConditionInput =>
    whyExpectedUnknown && condition.type === 'DisruptionAllowed'
      ? { ...condition, holds: false, reason: 'ViewStale', message: whyExpectedUnknown }
      : condition;
  const conditions = budgetConditionsOf(budget, selects, hasPods || budget.configError ? [current] : [], nowMs);
  return {
    observedGeneration: budget.generation,
    clusters,
    unseenClusters: unseen ? [...unseenClusters.keys()].slice(0, MAX_UNSEEN) : undefined,
    ...numbersOf(current),
    ...(whyExpectedUnknown && { disruptionsAllowed: 0 }),
    conditions: conditionsOf([...conditions.map(refuseIfUnknown), seesMembers], object, nowMs),
  };
}
