// What the budgets say about starting a replacement before an eviction. libs/fleet/src/replacement has the steps.
import { applicableBudgets } from './applicable-budgets.js';
import { isEnforced } from './budgets.js';
import type { Budget, Copy, Snapshot } from './model.js';

/** The first enforced budget that sets `replaceFirst` to the value. */
export function budgetWithReplaceFirst(snapshot: Snapshot, value: boolean): Budget | undefined {
  if (!snapshot.budgets.some(({ rules }) => rules.replaceFirst === value)) return undefined;
  return applicableBudgets(snapshot).find((budget) => isEnforced(budget) && budget.rules.replaceFirst === value);
}

/** Whether an eviction that asked for a replacement could get one, if there were a cluster for it. */
export function mayReplaceFirst(snapshot: Snapshot): boolean {
  return snapshot.canSurge === true && budgetWithReplaceFirst(snapshot, false) === undefined;
}

/** The snapshot as it would be with one more available copy. It is for forecasts, and nothing is granted on it. */
export function assumeReplacement(snapshot: Snapshot, slot: string): Snapshot {
  const identity = { name: `replacement on ${slot}`, uid: `replacement on ${slot}`, version: '0', slot };
  const copy: Copy = { ...identity, host: 'Healthy', leaving: false, placed: true, wanted: true, servingSinceMs: 0 };
  return { ...snapshot, copies: [...snapshot.copies, copy] };
}

/** The snapshot without its recorded replacement, which then counts like any other copy. */
export function withoutReplacementRecord(snapshot: Snapshot): Snapshot {
  return { ...snapshot, ledger: { ...snapshot.ledger, replacement: undefined } };
}
