import { conditionsOf } from '#api/conditions';
import type { BudgetStatus } from '#api/kinds/budget';
import type { Condition } from '#api/kinds/condition';
import type { MemberBudgetStatus } from '#api/kinds/member-budget';
import { noneMatch } from '#api/selector';
import { compareText, countOf } from '#api/words';
import { byTightness, type Outlook } from '#engine/outlook';
import type { BudgetFacts } from '#fleet/budget';
import { whySelectsNothing } from '#fleet/doctor';
import type { Fleet } from '#fleet/fleet';
import { memberBudgetOutlook, type MemberBudget } from '#fleet/member-budgets';
import { findingsOf, numbersOf } from './findings.js';

const MAX_BLOCKED = 20;

/** `outlooks` are by placement. */
export function budgetStatusOf(
  fleet: Fleet,
  budget: BudgetFacts,
  outlooks: ReadonlyMap<string, Outlook>,
  conditions: Condition[] | undefined,
  nowMs: number,
): BudgetStatus {
  const ranked = [...outlooks].sort(([aKey, a], [bKey, b]) => byTightness(a, b) || compareText(aKey, bKey));
  const selects = {
    type: 'SelectsPlacements',
    holds: true,
    reason: 'Selected',
    message: `it guards ${countOf(ranked.length, 'placement')}`,
  };
  if (ranked.length === 0) {
    const yields = budget.rules.fallback === true && fleet.selectedBy(budget).length > 0;
    Object.assign(selects, {
      holds: false,
      reason: yields ? 'NotNeeded' : 'NoPlacements',
      message: yields
        ? 'each placement that it selects has its own budget, is PickAll or has one copy'
        : whySelectsNothing(fleet, budget),
    });
  }
  const blocked = ranked.flatMap(([placement, { refusal }]) =>
    refusal ? { placement, code: refusal.code, message: refusal.message } : [],
  );
  const findings = findingsOf(
    budget,
    selects,
    ranked.map(([, outlook]) => outlook),
    nowMs,
  );
  return {
    observedGeneration: budget.generation,
    placements: ranked.length,
    tightestPlacement: ranked[0]?.[0],
    ...numbersOf(ranked[0]?.[1]),
    blocked: blocked.length > 0 ? blocked.slice(0, MAX_BLOCKED) : undefined,
    conditions: conditionsOf(findings, { metadata: budget, status: { conditions } }, nowMs),
  };
}

export function memberBudgetStatusOf(
  fleet: Fleet,
  object: MemberBudget,
  nowMs: number,
): { status: MemberBudgetStatus; recheckAtMs: number } {
  const { budget, outlook } = memberBudgetOutlook(fleet, object, nowMs);
  const size = outlook.standing.expected ?? 0;
  const selects =
    size > 0
      ? { holds: true, reason: 'Selected', message: `it counts ${countOf(size, 'cluster')}` }
      : {
          holds: false,
          reason: 'NoClusters',
          message: noneMatch('member cluster', object.spec.clusterSelector),
        };
  const findings = findingsOf(budget, { type: 'SelectsClusters', ...selects }, size > 0 ? [outlook] : [], nowMs);
  const status = {
    observedGeneration: budget.generation,
    ...numbersOf(outlook),
    conditions: conditionsOf(findings, object, nowMs),
  };
  return { status, recheckAtMs: outlook.recheckAtMs };
}
