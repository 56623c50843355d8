import type { BudgetStanding } from '#api/kinds/eviction';
import { keyOf } from '#api/object';
import { printTable } from './table.js';

export function printStandings(budgets: readonly BudgetStanding[]): void {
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
