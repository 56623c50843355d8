import { MEMBER_BUDGET } from '#api/kind';
import type { MemberDisruptionBudget } from '#api/kinds/member-budget';
import type { FleetPodDisruptionBudget } from '#api/kinds/pod-budget';
import { keyOf } from '#api/object';
import type { BudgetRow } from '#api/overview';
import { idOf, isEnforced } from '#engine/budgets';
import { byTightness, type Outlook } from '#engine/outlook';
import type { Fleet } from '../fleet.js';
import type { PlacementSurvey } from './placement.js';

/** Each budget for placements, with the numbers of the placement that has least headroom under it. */
export function placementBudgetRows(fleet: Fleet, surveys: ReadonlyMap<string, PlacementSurvey>): BudgetRow[] {
  const found = new Map<string, { placements: number; tightest: string; outlook: Outlook }>();
  for (const [key, { outlooks }] of surveys) {
    for (const [id, outlook] of outlooks) {
      const known = found.get(id);
      const tighter = !known || (byTightness(outlook, known.outlook) || (key < known.tightest ? -1 : 1)) < 0;
      found.set(id, { ...(tighter ? { tightest: key, outlook } : known), placements: (known?.placements ?? 0) + 1 });
    }
  }
  return [...fleet.budgets.values()].map((budget) => {
    const id = idOf(budget);
    const { placements = 0, tightest, outlook } = found.get(id) ?? {};
    const { expected, available, required } = outlook?.standing ?? {};
    const refusal = (outlook?.never ?? outlook?.refusal)?.message;
    const numbers = { placements, tightest, expected, available, required, allowed: outlook?.allowed, refusal };
    return { id, kind: budget.kind, name: keyOf(budget), unit: 'copies', warnsOnly: !isEnforced(budget), ...numbers };
  });
}

/** These two kinds each count one thing, so their status says it all. */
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
