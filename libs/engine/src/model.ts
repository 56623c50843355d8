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
  /** Something has been delivered to its slot. */
  readonly placed: boolean;
  /** False once the scheduler means to remove it. */
  readonly wanted: boolean;
  /** Since when it has reported that it serves. Unset while it does not. */
  readonly servingSinceMs?: number;
  /** It counts as available only after serving for this long, whatever its budgets ask. */
  readonly minReadySeconds?: number;
  /** It may be serving although it does not report so: an older version may be running, or most of its pods. */
  readonly mayServe?: boolean;
  /** One of its conditions is False, which is all that KubeFleet's own controller needs to call it failed. */
  readonly reportsFailure?: boolean;
  /** From when it counts as failed, which may be in the future. */
  readonly failedAtMs?: number;
  /** Why it does not serve, completing "it is …". */
  readonly whyNotServing?: string;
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
  readonly configError?: string;
}

/** The words in which messages speak of a kind of copy. */
export interface Subject {
  readonly one: string;
  readonly many: string;
  /** Completes "it is …" for a reserved copy. */
  readonly reservedState: string;
  /** Whether a copy that went can be made up for elsewhere, or must itself come back. */
  readonly replaceable: boolean;
  /** What a slot is called. The default is "cluster". */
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

/** Everything that a decision may read. It is immutable, so what is derived from it can be cached. */
export interface Snapshot {
  /** What is guarded, as messages name it. */
  readonly name: string;
  readonly subject: Subject;
  readonly state: 'Present' | 'Deleting' | 'Absent';
  /** How many copies there should be. Unset where there is no such number, as with PickAll. */
  readonly expected?: number;
  readonly copies: readonly Copy[];
  /** At least this many expected copies are neither listed nor on record, as when a member cannot be reached. */
  readonly unaccounted?: number;
  /** Every budget that selects it, fallbacks included. */
  readonly budgets: readonly Budget[];
  readonly ledger: LedgerEntries;
  /** A slot's labels, or undefined if it has left the fleet. */
  readonly labelsOf: (slot: string) => Labels | undefined;
  /** How messages describe a topology key that is not a label of the slot itself. */
  readonly groupingOf?: (topologyKey: string) => { by: string; fix: string } | undefined;
  /** An extra copy could be started before one is evicted, if there were a cluster for it. */
  readonly canSurge?: boolean;
  readonly obstaclesTo?: (target: Copy) => readonly Obstacle[];
  /** Set where a scheduler replaces what is evicted: why no replacement would start, or undefined if one would. */
  readonly whyNoSpare?: (target: Copy, ledger: LedgerEntries) => string | undefined;
}

/** Nothing is heard from the host, which does not yet prove that it is dead. */
export function isOutOfContact(host: Health): boolean {
  return host === 'Silent' || host === 'Gone';
}
