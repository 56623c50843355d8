// How a budget's limits apply to a copy that does not count as available. Such a copy cannot justify evicting another,
// but it may well be serving: it may be too young, in the middle of a rollout, one pod short, or on a silent member.
import { availabilityOf, whyUnavailable } from './availability.js';
import type { Copy } from './model.js';
import type { RuleContext, Refusal } from './rules/rule.js';

export function hasFailed({ failedAtMs = Infinity }: Pick<Copy, 'failedAtMs'>, nowMs: number): boolean {
  return failedAtMs <= nowMs;
}

export function mayServe(copy: Copy): boolean {
  return copy.mayServe === true || copy.servingSinceMs !== undefined;
}

export function asAvailable(copy: Copy): Copy {
  return { ...copy, host: 'Healthy', dead: false, servingSinceMs: 0, minReadySeconds: 0, failedAtMs: undefined };
}

/** The copy's last report said that it serves, and nothing has shown otherwise since. */
function isLastKnownAvailable({ servingSinceMs, host, dead }: Copy): boolean {
  return servingSinceMs !== undefined && !dead && (host === 'Healthy' || host === 'Silent');
}

/** Why evicting a dead member's copy would bring nothing back, or undefined if it would. */
function whyNoReplacement({ snapshot, availability, target }: RuleContext): string | undefined {
  if (snapshot.whyNoSpare) return snapshot.whyNoSpare(target, snapshot.ledger);
  return availability.up.size > 0 ? undefined : 'no copy elsewhere is available';
}

function isWaived(context: RuleContext): boolean {
  const { budget, target, nowMs } = context;
  switch (budget.rules.unhealthyEvictionPolicy ?? 'AllowFailed') {
    case 'AlwaysAllow':
      return !isLastKnownAvailable(target);
    case 'AllowFailed':
      if (hasFailed(target, nowMs) && !mayServe(target)) return true;
      return target.dead === true && whyNoReplacement(context) === undefined;
    case 'IfHealthyBudget':
      return false;
  }
}

/** The context as it would be if the target, and every other copy that passes `alsoIf`, were available. */
function assumeAvailable(context: RuleContext, alsoIf: (copy: Copy) => boolean = () => false): RuleContext {
  const { budget, target, nowMs } = context;
  const copies = context.snapshot.copies.map((copy) =>
    copy.uid === target.uid || alsoIf(copy) ? asAvailable(copy) : copy,
  );
  const snapshot = { ...context.snapshot, copies };
  return { ...context, snapshot, availability: availabilityOf(snapshot, nowMs, budget.rules.minReadySeconds, target) };
}

/** The refusals of `check` that still hold for a target that is not available, under the budget's `unhealthyEvictionPolicy`. */
export function applyUnhealthyEvictionPolicy(
  context: RuleContext,
  check: (context: RuleContext) => Refusal[],
): Refusal[] {
  const { budget, target, nowMs } = context;
  if (isWaived(context)) return [];
  const withoutIt = check(context);
  if (!mayServe(target)) return withoutIt;

  // The copy may be serving, so evicting it is charged to the budget as if it were known to be.
  const refusals = withoutIt.length > 0 ? withoutIt : check(assumeAvailable(context));
  if (refusals.length === 0) return [];

  // Failed copies must not block each other for ever, so they go as fast as they could if they were healthy.
  if (hasFailed(target, nowMs) && budget.rules.unhealthyEvictionPolicy !== 'IfHealthyBudget') {
    const isFailed = (copy: Copy): boolean => copy.host === 'Healthy' && mayServe(copy) && hasFailed(copy, nowMs);
    if (check(assumeAvailable(context, isFailed)).length === 0) return [];
  }
  const note = explainDoubt(context, withoutIt.length === 0);
  return refusals.map((refusal) =>
    refusal.code === 'BudgetMisconfigured' ? refusal : { ...refusal, message: `${refusal.message}. ${note}` },
  );
}

function explainDoubt(context: RuleContext, isCountedAsAvailable: boolean): string {
  const { budget, availability, target, nowMs } = context;
  const counted = isCountedAsAvailable ? ', so it is counted as available here' : '';
  const doubt = `${target.slot} is ${whyUnavailable(availability, target) ?? 'not available'}, but may still be serving${counted}`;
  if (target.dead) {
    const why = budget.rules.unhealthyEvictionPolicy === 'IfHealthyBudget' ? undefined : whyNoReplacement(context);
    return `${doubt}; ${why ?? 'under unhealthyEvictionPolicy AllowFailed it could go once a replacement can start'}`;
  }
  if (hasFailed(target, nowMs))
    return `${doubt}; repair it or roll it back, set unhealthyEvictionPolicy to AlwaysAllow, or use force`;
  return target.host === 'Silent' ? `${doubt}; it is not known to be dead` : doubt;
}
