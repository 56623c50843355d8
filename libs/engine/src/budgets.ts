import { keyOf } from '#api/object';
import { compareText } from '#api/words';
import type { Budget, Snapshot } from './snapshot.js';

export function isEnforced({ rules }: Budget): boolean {
  return rules.enforcement !== 'Warn';
}

/** Unique among budgets of every kind. */
export function idOf(budget: Pick<Budget, 'kind' | 'name' | 'namespace'>): string {
  return `${budget.kind}:${keyOf(budget)}`;
}

export function titleOf(budget: Budget): string {
  return `${budget.fromKubeFleet ? 'KubeFleet budget' : 'budget'} ${keyOf(budget)}`;
}

/** Whether the budget limits how many copies go, and not only when. */
export function guardsCopies(budget: Budget): boolean {
  const { minAvailable, maxUnavailable, zones, partitions } = budget.rules;
  const limits = (minAvailable ?? maxUnavailable ?? zones ?? partitions) !== undefined;
  return isEnforced(budget) && (limits || budget.fromKubeFleet === true);
}

/** The budgets that take part, in an order that does not depend on the input's. */
export function applicable({ budgets, expected = 0 }: Snapshot): Budget[] {
  const fallsBack = expected > 1 && !budgets.some((budget) => !budget.rules.fallback && guardsCopies(budget));
  return budgets.filter(({ rules }) => fallsBack || !rules.fallback).sort((a, b) => compareText(idOf(a), idOf(b)));
}
