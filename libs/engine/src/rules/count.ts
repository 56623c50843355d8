import type { BudgetRules } from '#api/kinds/budget';
import type { IntOrPercent } from '#api/schema/fields';
import { describeAvailability, isAvailable } from '../availability.js';
import { canSurge, titleOf } from '../budgets.js';
import { isZero, scaled } from '../int-or-percent.js';
import type { Budget } from '../model.js';
import { misconfigured, type Refusal, type Rule } from './rule.js';

/** Enough copies must stay available. */
export const countRule: Rule = {
  appliesTo: ({ rules }) => rules.minAvailable !== undefined || rules.maxUnavailable !== undefined,
  limitsCopies: true,
  waivable: true,
  variesByCopy: false,
  needsExpected: ({ rules }) => typeof rules.minAvailable === 'string' || rules.maxUnavailable !== undefined,
  track: () => undefined,
  nextChangeMs: () => Infinity,
  validate: (budget) => (isFreeze(budget.rules) ? refuseZero(budget, 'maxUnavailable', 0) : undefined),
  check(context) {
    const { snapshot, budget, availability, target } = context;
    const required = requiredBy(budget.rules, snapshot.expected);
    if (typeof required !== 'number') return misconfigured(context, required.error);

    // A target that is not available is already left out of the count, so evicting it costs nothing.
    const cost = isAvailable(availability, target) ? 1 : 0;
    const lacking = required + cost - availability.up.size;
    const frozen = cost > 0 && isFreeze(budget.rules);
    if (lacking <= 0 && !frozen) return undefined;

    const canReplace = required === snapshot.expected && canSurge(snapshot);
    const remedy = frozen
      ? 'it lets none go until its maxUnavailable is raised'
      : required + cost > (snapshot.expected ?? Infinity)
        ? `it lets none go until it is loosened or ${snapshot.name} grows${canReplace ? ', unless a replacement starts first (replaceFirst)' : ''}`
        : `${lacking} more must become available`;
    const message = `${describeAvailability(availability)} and ${titleOf(budget)} requires ${required}; ${remedy}`;
    return { code: 'BudgetExhausted', message };
  },
};

/** `maxUnavailable: 0` lets no copy go. Beside `replaceFirst: true` it means only that none may be missing. */
export function isFreeze({ maxUnavailable, replaceFirst }: BudgetRules): boolean {
  return isZero(maxUnavailable) && replaceFirst !== true;
}

/** How many copies must stay available, or why that cannot be worked out. */
export function requiredBy(rules: BudgetRules, expected: number | undefined): number | { error: string } {
  const { minAvailable, maxUnavailable } = rules;
  if (minAvailable !== undefined && maxUnavailable !== undefined) {
    return { error: 'sets both minAvailable and maxUnavailable; keep one' };
  }
  const field = minAvailable === undefined ? 'maxUnavailable' : 'minAvailable';
  const value = rules[field];
  if (value === undefined) return 0;
  const sets = `sets ${field}: ${JSON.stringify(value)}`;
  const number = scaled(value, expected ?? 0);
  if (Number.isNaN(number)) return { error: `${sets}; write a whole number, or a percentage up to "100%"` };
  if (expected === undefined && typeof minAvailable !== 'number') {
    return { error: `${sets}, but the placement has no target count, as with PickAll; use a whole minAvailable` };
  }
  return field === 'minAvailable' ? number : Math.max(0, (expected ?? 0) - number);
}

export function refuseZero(budget: Budget, field: string, value: IntOrPercent | undefined): Refusal | undefined {
  if (!isZero(value)) return undefined;
  return { code: 'BudgetExhausted', message: `${titleOf(budget)} sets ${field} to 0; raise it` };
}
