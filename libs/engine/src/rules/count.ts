import { titleOf } from '../budgets.js';
import { describe, isUp } from '../census.js';
import { isZero, requiredBy } from '../count.js';
import { misconfigured, type Rule } from './rule.js';

/** Enough copies must stay. A target that is not available is already left out of the count. */
export const keepsCount: Rule = (question) => {
  const { snapshot, budget, census, target } = question;
  if (budget.fault) return misconfigured(question, budget.fault);
  const required = requiredBy(budget.rules, snapshot.expected);
  if (typeof required !== 'number') return misconfigured(question, required.fault);

  const cost = isUp(census, target) ? 1 : 0;
  const lacking = required + cost - census.up.size;
  const frozen = cost > 0 && isZero(budget.rules.maxUnavailable);
  if (lacking <= 0 && !frozen) return undefined;

  const wayOut = frozen
    ? 'it lets none go until its maxUnavailable is raised'
    : required + cost > (snapshot.expected ?? Infinity)
      ? `it lets none go until it is loosened or ${snapshot.name} grows`
      : `${lacking} more must become available`;
  return {
    code: 'BudgetExhausted',
    message: `${describe(census)} and ${titleOf(budget)} requires ${required}; ${wayOut}`,
  };
};
