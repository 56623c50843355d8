import type { BudgetSummary } from '#api/kinds/eviction';
import { keyOf } from '#api/object';
import { printTable } from './table.js';

export function printBudgets(budgets: readonly BudgetSummary[]): void {
  printTable(
    ['Budget', 'Kind', 'Expected', 'Available', 'Required', 'Allowed', ''],
    budgets.map((budget) => [
      keyOf(budget),
      budget.kind,
      budget.expected,
      budget.available,
      budget.required,
      budget.allowed,
      [budget.code, budget.enforcement && '(only warns)'].filter(Boolean).join(' '),
    ]),
  );
}
