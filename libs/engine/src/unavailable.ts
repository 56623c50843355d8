// How a budget's limits apply to a copy that does not count as available. Such a copy pays for no other, but it may
// well be serving: it may be too young, in the middle of a rollout, one pod short, or on a member that is only silent.
import { censusOf, stateOf } from './census.js';
import type { Question, Refusal } from './rules/rule.js';
import type { Copy } from './snapshot.js';

export function hasFailed({ failedAtMs = Infinity }: Pick<Copy, 'failedAtMs'>, nowMs: number): boolean {
  return failedAtMs <= nowMs;
}

export function mayServe(copy: Copy): boolean {
  return copy.mayServe === true || copy.servingSinceMs !== undefined;
}

export function asAvailable(copy: Copy): Copy {
  return { ...copy, host: 'Healthy', dead: false, servingSinceMs: 0, minReadySeconds: 0, failedAtMs: undefined };
}

/** The last that was heard of it is that it serves, and nothing has shown otherwise. */
function isLastKnownAvailable({ servingSinceMs, host, dead }: Copy): boolean {
  return servingSinceMs !== undefined && !dead && (host === 'Healthy' || host === 'Silent');
}

/** Why evicting a dead member's copy would bring nothing back, or undefined if it would. */
function whyNoRescue({ snapshot, census, target }: Question): string | undefined {
  if (snapshot.whyNoSpare) return snapshot.whyNoSpare(target, snapshot.ledger);
  return census.up.size > 0 ? undefined : 'no copy elsewhere is available';
}

function isWaived(question: Question): boolean {
  const { budget, target, nowMs } = question;
  switch (budget.rules.unhealthyEvictionPolicy ?? 'AllowFailed') {
    case 'AlwaysAllow':
      return !isLastKnownAvailable(target);
    case 'AllowFailed':
      if (hasFailed(target, nowMs) && !mayServe(target)) return true;
      return target.dead === true && whyNoRescue(question) === undefined;
    case 'IfHealthyBudget':
      return false;
  }
}

/** The same question, were the target available, and every other copy that passes `alsoIf`. */
function supposeAvailable(question: Question, alsoIf: (copy: Copy) => boolean = () => false): Question {
  const { budget, target, nowMs } = question;
  const copies = question.snapshot.copies.map((copy) =>
    copy.uid === target.uid || alsoIf(copy) ? asAvailable(copy) : copy,
  );
  const snapshot = { ...question.snapshot, copies };
  return { ...question, snapshot, census: censusOf(snapshot, nowMs, budget.rules.minReadySeconds, target) };
}

/** What `limits` refuse with for a target that is not available, under the budget's `unhealthyEvictionPolicy`. */
export function limitUnavailable(question: Question, limits: (question: Question) => Refusal[]): Refusal[] {
  const { budget, target, nowMs } = question;
  if (isWaived(question)) return [];
  const withoutIt = limits(question);
  if (!mayServe(target)) return withoutIt;

  // It may be serving, so it costs as much to evict as a copy that is known to.
  const refusals = withoutIt.length > 0 ? withoutIt : limits(supposeAvailable(question));
  if (refusals.length === 0) return [];

  // Failed copies must not hold each other for ever, so they go as fast as they could if they were healthy.
  if (hasFailed(target, nowMs) && budget.rules.unhealthyEvictionPolicy !== 'IfHealthyBudget') {
    const isFailed = (copy: Copy): boolean => copy.host === 'Healthy' && mayServe(copy) && hasFailed(copy, nowMs);
    if (limits(supposeAvailable(question, isFailed)).length === 0) return [];
  }
  const note = noteOn(question, withoutIt.length === 0);
  return refusals.map((refusal) =>
    refusal.code === 'BudgetMisconfigured' ? refusal : { ...refusal, message: `${refusal.message}. ${note}` },
  );
}

function noteOn(question: Question, isCountedAsAvailable: boolean): string {
  const { budget, census, target, nowMs } = question;
  const counted = isCountedAsAvailable ? ', so it is counted as available here' : '';
  const doubt = `${target.slot} is ${stateOf(census, target) ?? 'not available'}, but may still be serving${counted}`;
  if (target.dead) {
    const why = budget.rules.unhealthyEvictionPolicy === 'IfHealthyBudget' ? undefined : whyNoRescue(question);
    return `${doubt}; ${why ?? 'under unhealthyEvictionPolicy AllowFailed it could go once a replacement can start'}`;
  }
  if (hasFailed(target, nowMs))
    return `${doubt}; repair it or roll it back, set unhealthyEvictionPolicy to AlwaysAllow, or use force`;
  return target.host === 'Silent' ? `${doubt}; it is not known to be dead` : doubt;
}
