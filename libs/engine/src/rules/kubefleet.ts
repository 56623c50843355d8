import { titleOf } from '../budgets.js';
import { requiredBy, scaled } from '../count.js';
import type { Budget, Snapshot } from '../snapshot.js';
import { misconfigured, type Rule } from './rule.js';

/** KubeFleet's own arithmetic, which knows only the bindings that exist, and whether they say Available. */
export function kubeFleetCount(
  snapshot: Snapshot,
  { rules }: Budget,
): { total: number; available: number; allowed: number } {
  // Its controller works one eviction at a time, so it would have seen the reserved ones go.
  const reserved = new Set(snapshot.ledger.reservations?.map(({ copy }) => copy.uid));
  const copies = snapshot.copies.filter((copy) => copy.leaving || !reserved.has(copy.uid));
  const [total, available] = [copies.length, copies.filter((copy) => copy.servingSinceMs !== undefined).length];
  const expected = snapshot.expected ?? 0;
  let allowed = 0;
  if (rules.maxUnavailable !== undefined) allowed = scaled(rules.maxUnavailable, expected) - (total - available);
  else if (rules.minAvailable !== undefined) allowed = available - scaled(rules.minAvailable, expected);
  return { total, available, allowed: allowed > 0 ? allowed : 0 };
}

/** One of KubeFleet's budgets never allows more here than it would there. */
export const satisfiesKubeFleet: Rule = (question) => {
  const { snapshot, budget, target } = question;
  // KubeFleet gives a copy no time to start before calling it failed.
  if (!budget.fromKubeFleet || target.reportsFailure) return undefined;
  const required = requiredBy(budget.rules, snapshot.expected);
  if (typeof required !== 'number') return misconfigured(question, required.fault);
  const { total, available, allowed } = kubeFleetCount(snapshot, budget);
  if (allowed > 0) return undefined;

  const { minAvailable, maxUnavailable } = budget.rules;
  const setting =
    minAvailable === undefined ? `maxUnavailable ${maxUnavailable ?? ''}` : `minAvailable ${minAvailable}`;
  const why =
    (minAvailable ?? maxUnavailable) === undefined
      ? 'sets neither minAvailable nor maxUnavailable, which allows none; set one'
      : `has ${setting}, which allows none, available or not; more must become available, or the budget be loosened`;
  return {
    code: 'BudgetExhausted',
    message: `by KubeFleet's count ${snapshot.name} has ${available} of ${total} bindings available, and ${titleOf(budget)} ${why}`,
  };
};
