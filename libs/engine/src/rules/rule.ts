import type { RefusalCode } from '#api/codes';
import type { Availability } from '../availability.js';
import { titleOf } from '../budgets.js';
import type { Budget, Copy, Snapshot } from '../model.js';

/** One thing that a budget can ask. Every trait is required, so that the compiler finds one that a new rule lacks. */
export interface Rule {
  /** Whether the budget uses this rule. The other functions are called only for a budget that does. */
  appliesTo(budget: Budget): boolean;
  /** True if it limits how many copies go, and false if it limits only when they go. */
  readonly limitsCopies: boolean;
  /** Whether `unhealthyEvictionPolicy` may waive it for a copy that is not available. */
  readonly waivable: boolean;
  /** Whether it can treat available copies differently, so that headroom must be found by trying each in turn. */
  readonly variesByCopy: boolean;
  /** Whether it counts from the number of copies that are expected. */
  needsExpected(budget: Budget): boolean;
  /** The ledger track on which it needs evicted copies to be remembered until they are replaced, if any. */
  track(budget: Budget): string | undefined;
  /** When time alone may next change its answer, or Infinity. */
  nextChangeMs(budget: Budget, nowMs: number): number;
  /**
   * Why its fields would refuse every eviction, whatever the budget selects. Their types and formats are in libs/api,
   * but the API server cannot check everything, so an unusable value can still arrive through kubectl.
   */
  validate(budget: Budget, nowMs: number): Refusal | undefined;
  /** Why the target may not be evicted now, or undefined if it may. */
  check(context: RuleContext): Refusal | undefined;
}

/** What a rule is given to decide whether one budget lets the target go. */
export interface RuleContext {
  readonly snapshot: Snapshot;
  readonly budget: Budget;
  readonly availability: Availability;
  readonly target: Copy;
  readonly nowMs: number;
  readonly reading?: GateReading;
}

/** What a health gate answered. */
export interface GateReading {
  readonly open: boolean;
  readonly message: string;
}

export interface Refusal {
  readonly code: RefusalCode;
  /** Gives the numbers, and says what would unblock the eviction. */
  readonly message: string;
  /** When time alone may lift the refusal. */
  readonly untilMs?: number;
}

/** `error` completes "the budget …". */
export function misconfigured({ snapshot, budget }: Pick<RuleContext, 'snapshot' | 'budget'>, error: string): Refusal {
  return { code: 'BudgetMisconfigured', message: `${titleOf(budget)}, which guards ${snapshot.name}, ${error}` };
}

/** Rounds up to the second, so that the time that a message promises is never too early. */
export function formatTime(ms: number): string {
  return new Date(Math.ceil(ms / 1000) * 1000).toISOString().replace('.000', '');
}
