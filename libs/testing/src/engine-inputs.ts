// Plain inputs for the engine. A slot such as "a1" is in zone "a" and in shard "1".
import type { BudgetRules } from '#api/kinds/budget';
import { decide } from '#engine/decide';
import { reserve } from '#engine/ledger';
import type { Budget, Copy, Snapshot } from '#engine/model';

export const NOW = Date.parse('2026-03-04T12:00:00Z');

export function copy(slot: string, more: Partial<Copy> = {}): Copy {
  const state = { host: 'Healthy', leaving: false, placed: true, wanted: true, servingSinceMs: 0 } as const;
  return { name: slot, uid: `${slot}-uid`, version: '1', slot, ...state, ...more };
}

export function budgetWith(rules: BudgetRules, more: Partial<Budget> = {}): Budget {
  return { kind: 'DisruptionBudget', name: 'db', generation: 1, rules, ...more };
}

/** A placement with one budget, which expects as many copies as it is given. */
export function snapshotWith(rules: BudgetRules, copies: (string | Copy)[], more: Partial<Snapshot> = {}): Snapshot {
  return {
    name: 'db',
    subject: { one: 'copy', many: 'copies', reservedState: 'being evicted', replaceable: true },
    state: 'Present',
    expected: copies.length,
    copies: copies.map((each) => (typeof each === 'string' ? copy(each) : each)),
    budgets: [budgetWith(rules)],
    ledger: {},
    labelsOf: (slot) => ({ zone: slot.charAt(0), shard: slot.charAt(1) }),
    ...more,
  };
}

/** Decides an eviction from the slot, which must be granted, and reserves its copy. */
export function granting(snapshot: Snapshot, slot: string, force = false): Snapshot {
  const decision = decide(snapshot, { slot, force }, NOW);
  if (decision.action !== 'evict') throw new Error(decision.explanation.message);
  const { target, explanation } = decision;
  return reserve(snapshot, { holder: { name: `off-${slot}`, uid: `off-${slot}-uid` }, target, explanation }, NOW);
}
