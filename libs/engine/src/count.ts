import type { BudgetRules } from '#api/kinds/budget';
import type { IntOrPercent } from '#api/schema/fields';

/** A number, or a percentage of `total` rounded up as Kubernetes does. NaN if it is neither. */
export function scaled(value: IntOrPercent, total: number): number {
  if (typeof value === 'number') return Number.isInteger(value) && value >= 0 ? value : NaN;
  return /^(100|\d{1,2})%$/.test(value) ? Math.ceil((Number.parseInt(value, 10) * total) / 100) : NaN;
}

export function isZero(value: IntOrPercent | undefined): boolean {
  return value !== undefined && scaled(value, 100) === 0;
}

/** How many copies must stay available, or why the count rule cannot say. */
export function requiredBy(rules: BudgetRules, expected: number | undefined): number | { fault: string } {
  const { minAvailable, maxUnavailable } = rules;
  const value = minAvailable ?? maxUnavailable;
  if (value === undefined) return 0;
  if (minAvailable !== undefined && maxUnavailable !== undefined) {
    return { fault: 'sets both minAvailable and maxUnavailable; keep one' };
  }
  const setting = `${minAvailable === undefined ? 'maxUnavailable' : 'minAvailable'}: ${JSON.stringify(value)}`;
  const number = scaled(value, expected ?? 0);
  if (Number.isNaN(number)) return { fault: `sets ${setting}; write a whole number, or a percentage up to "100%"` };
  if (expected === undefined && typeof minAvailable !== 'number') {
    return {
      fault: `sets ${setting}, but the placement has no target count, as with PickAll; use a whole minAvailable`,
    };
  }
  return minAvailable === undefined ? Math.max(0, (expected ?? 0) - number) : number;
}

export function allowedBy(rules: BudgetRules, available: number, required: number): number {
  return isZero(rules.maxUnavailable) ? 0 : Math.max(0, available - required);
}
