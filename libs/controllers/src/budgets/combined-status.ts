import { conditionsOf, type ConditionInput } from '#api/conditions';
import type { BudgetStatus } from '#api/kinds/budget';
import type { Condition } from '#api/kinds/condition';
import { compareText, countOf } from '#api/words';
import { byTightness, type CurrentBudgetStatus } from '#engine/budget-status';
import { budgetConditionsOf, numbersOf } from '#fleet/budget-conditions';
import { whySelectsNothing } from '#fleet/doctor/budget-checks';
import type { Fleet } from '#fleet/fleet';
import type { BudgetFacts } from '#fleet/placement-budgets';

const MAX_BLOCKED = 20;

function selectionConditionOf(fleet: Fleet, budget: BudgetFacts, placements: number): ConditionInput {
  const type = 'SelectsPlacements';
  if (placements > 0)
    return { type, holds: true, reason: 'Selected', message: `it guards ${countOf(placements, 'placement')}` };
  if (!budget.rules.fallback || fleet.selectedBy(budget).length === 0)
    return { type, holds: false, reason: 'NoPlacements', message: whySelectsNothing(fleet, budget) };
  const message = 'each placement that it selects has its own budget, is PickAll or has one copy';
  return { type, holds: false, reason: 'NotNeeded', message };
}

/** The status of a budget object, from its status for each placement that it guards. */
export function combinedStatusOf(
  fleet: Fleet,
  budget: BudgetFacts,
  byPlacement: ReadonlyMap<string, CurrentBudgetStatus>,
  previous: Condition[] | undefined,
  nowMs: number,
): BudgetStatus {
  const ranked = [...byPlacement].sort(([aKey, a], [bKey, b]) => byTightness(a, b) || compareText(aKey, bKey));
  const statuses = ranked.map(([, status]) => status);
  const blocked = ranked.flatMap(([placement, { refusal }]) =>
    refusal ? { placement, code: refusal.code, message: refusal.message } : [],
  );
  const conditions = budgetConditionsOf(budget, selectionConditionOf(fleet, budget, ranked.length), statuses, nowMs);
  return {
    observedGeneration: budget.generation,
    placements: ranked.length,
    tightestPlacement: ranked[0]?.[0],
    ...numbersOf(statuses[0]),
    blocked: blocked.length > 0 ? blocked.slice(0, MAX_BLOCKED) : undefined,
    conditions: conditionsOf(conditions, { metadata: budget, status: { conditions: previous } }, nowMs),
  };
}
