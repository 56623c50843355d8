import type { Code, Health } from '#api/codes';
import type { BudgetRules } from '#api/kinds/budget';
import type { LedgerEntries } from '#api/kinds/ledger';
import type { Labels } from '#api/object';

/** One thing that can be disrupted. The rules do not know whether it is a binding, a whole cluster or a pod. */
export interface Copy {
  readonly name: string;
  readonly uid: string;
  readonly version: string;
  /** Where it runs. Copies in one slot count as one. */
  readonly slot: string;
  /** The health of what it runs on. */
  readonly host: Health;
  /** What it runs on is known to be dead, and not merely silent. */
  readonly dead?: boolean;
  /** Its deletion has started. */
  readonly leaving: boolean;
  /** Something has been delivered. */
  readonly placed: boolean;
  /** False once the scheduler means to remove it. */
  readonly wanted: boolean;
  /** Set while it says that it serves. */
  readonly servingSinceMs?: number;
  /** It counts only after saying so for this long, whatever its budgets ask. */
  readonly minReadySeconds?: number;
  /** Not saying so proves nothing: an older version may be serving, or most of its pods. */
  readonly mayServe?: boolean;
  /** One of its conditions is False, which is all that KubeFleet's own controller needs to call it failed. */
  readonly reportsFailure?: boolean;
  /** From when it counts as failed, which may be ahead. */
  readonly failedAtMs?: number;
  /** Why it does not serve, completing "it is …". */
  readonly trouble?: string;
}

export interface Budget {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly generation: number;
  readonly rules: BudgetRules;
  /** KubeFleet's controller must agree as well. */
  readonly fromKubeFleet?: boolean;
  /** Why its limits cannot be applied to these copies, completing "the budget …". */
  readonly fault?: string;
}

/** The words in which messages speak of a kind of copy. */
export interface Subject {
  readonly one: string;
  readonly many: string;
  /** Completes "it is …" for a reserved copy. */
  readonly going: string;
  /** Whether a copy that went can be made up for elsewhere, or must itself come back. */
  readonly replaceable: boolean;
  /** What a slot is. Default "cluster". */
  readonly slot?: string;
  /** Where copies come in thousands, headroom by zone or partition is counted only this far. */
  readonly headroomUpTo?: number;
  /** Budgets that select different copies share one ledger, so its records must say which copy they are about. */
  readonly sharesLedger?: boolean;
}

/** Something other than a budget that an eviction would harm. */
export interface Obstacle {
  readonly code: Extract<Code, 'NamespaceInUse' | 'UpdateRunActive'>;
  readonly message: string;
}

/** All that a decision may look at. Never changed once made, so what is derived from it can be kept. */
export interface Snapshot {
  /** What is guarded, as messages name it. */
  readonly name: string;
  readonly subject: Subject;
  readonly state: 'Present' | 'Deleting' | 'Absent';
  /** Unset where there is no target number of copies. */
  readonly expected?: number;
  readonly copies: readonly Copy[];
  /** At least this many of the expected are neither among the copies nor on record, as where a place cannot be seen. */
  readonly unaccounted?: number;
  /** Every budget that selects it, fallbacks included. */
  readonly budgets: readonly Budget[];
  readonly ledger: LedgerEntries;
  /** Undefined for a slot that has left the fleet. */
  readonly labelsOf: (slot: string) => Labels | undefined;
  /** Words for a topology key that is not a label of the slot itself. */
  readonly groupingOf?: (topologyKey: string) => { by: string; fix: string } | undefined;
  readonly obstaclesTo?: (target: Copy) => readonly Obstacle[];
  /** Set where a scheduler replaces what is evicted: why no replacement would start, or undefined if one would. */
  readonly whyNoSpare?: (target: Copy, ledger: LedgerEntries) => string | undefined;
}

/** Nothing is heard from it. That is not yet proof that it is dead. */
export function isOutOfContact(host: Health): boolean {
  return host === 'Silent' || host === 'Gone';
}
