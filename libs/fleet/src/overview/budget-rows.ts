import { MEMBER_BUDGET } from '#api/kind';
import type { MemberDisruptionBudget } from '#api/kinds/member-budget';
import type { FleetPodDisruptionBudget } from '#api/kinds/pod-budget';
import { keyOf } from '#api/object';
import type { BudgetRow } from '#api/overview';
import { byTightness, type CurrentBudgetStatus } from '#engine/budget-status';
import { idOf, isEnforced } from '#engine/budgets';
import type { Fleet } from '../fleet.js';
import type { PlacementOverview } from './placement-overview.js';

/** Each budget for placements, with the numbers of the placement that has least headroom under it. */
export function placementBudgetRows(fleet: Fleet, overviews: ReadonlyMap<string, PlacementOverview>): BudgetRow[] {
  const found = new Map<string, { placements: number; tightest: string; budgetStatus: CurrentBudgetStatus }>();
  for (const [key, { budgetStatuses }] of overviews) {
    for (const [id, budgetStatus] of budgetStatuses) {
      const known = found.get(id);
      const tighter = !known || (byTightness(budgetStatus, known.budgetStatus) || (key < known.tightest ? -1 : 1)) < 0;
      const placements = (known?.placements ?? 0) + 1;
      found.set(id, tighter ? { tightest: key, budgetStatus, placements } : { ...known, placements });
    }
  }
  return [...fleet.budgets.values()].map((budget) => {
    const id = idOf(budget);
    const { placements = 0, tightest, budgetStatus } = found.get(id) ?? {};
    const { expected, available, required } = budgetStatus?.summary ?? {};
    const refusal = (budgetStatus?.permanentRefusal ?? budgetStatus?.refusal)?.message;
    const numbers = { placements, tightest, expected, available, required, allowed: budgetStatus?.allowed, refusal };
    return { id, kind: budget.kind, name: keyOf(budget), unit: 'copies', warnsOnly: !isEnforced(budget), ...numbers };
  });
}

/** A member or pod budget counts one set of things, so its row can be read straight from its status. */
export function rowFromStatus(budget: MemberDisruptionBudget | FleetPodDisruptionBudget): BudgetRow {
  const { kind, metadata, spec, status } = budget;
  const { expected, available, required, disruptionsAllowed: allowed, conditions } = status ?? {};
  const refusing = conditions?.find((each) => each.type === 'DisruptionAllowed' && each.status === 'False');
  return {
    id: idOf({ kind, name: metadata.name }),
    kind,
    name: metadata.name,
    unit: kind === MEMBER_BUDGET.kind ? 'clusters' : 'pods',
    warnsOnly: 'enforcement' in spec && spec.enforcement === 'Warn',
    expected,
    available,
    required,
    allowed,
    refusal: refusing?.message,
  };
}
