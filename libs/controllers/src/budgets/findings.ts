import type { Finding } from '#api/conditions';
import type { BudgetStatus } from '#api/kinds/budget';
import { lastingRefusalsOf, type Outlook } from '#engine/outlook';
import type { Refusal } from '#engine/rules/rule';
import type { Budget } from '#engine/snapshot';

/** The conditions that every kind of budget has. `outlooks` are tightest first. */
export function findingsOf(budget: Budget, selects: Finding, outlooks: readonly Outlook[], nowMs: number): Finding[] {
  const nevers = lastingRefusalsOf(budget, outlooks, nowMs);
  const finding = (type: string, refusal: Refusal | undefined, reason: string, message: string): Finding =>
    refusal
      ? { type, holds: false, reason: refusal.code, message: refusal.message }
      : { type, holds: true, reason, message };
  const [tightest] = outlooks;
  const allowed = tightest?.allowed ?? 0;
  const nothing = {
    reason: tightest ? 'NothingAvailable' : selects.reason,
    message: tightest ? 'nothing is available to disrupt' : selects.message,
  };
  return [
    finding(
      'Valid',
      nevers.find(({ code }) => code === 'BudgetMisconfigured'),
      'Valid',
      'every rule can be evaluated',
    ),
    selects,
    finding('Satisfiable', nevers[0], 'Satisfiable', 'it allows a disruption when everything is available'),
    allowed > 0 || tightest?.refusal
      ? finding('DisruptionAllowed', tightest?.refusal, 'Allowed', `${allowed} may go now`)
      : { type: 'DisruptionAllowed', holds: false, ...nothing },
  ];
}

export function numbersOf(
  outlook: Outlook | undefined,
): Pick<BudgetStatus, 'expected' | 'available' | 'required' | 'disruptionsAllowed'> {
  const { expected, available, required } = outlook?.standing ?? {};
  return { expected, available, required, disruptionsAllowed: outlook?.allowed ?? 0 };
}
