import { conditionsOf } from '#api/conditions';
import { LEDGER, MEMBER_BUDGET } from '#api/kind';
import type { MemberBudgetStatus } from '#api/kinds/member-budget';
import { noneMatch } from '#api/selector';
import { countOf } from '#api/words';
import { budgetConditionsOf, numbersOf } from '#fleet/budget-conditions';
import type { Fleet } from '#fleet/fleet';
import { evaluateMemberBudget, type MemberBudget } from '#fleet/member-budgets';
import { MEMBER_LEDGER } from '#fleet/outages';
import type { Context } from '#runtime/context';
import { patchStatus, STATUS_COALESCE_MS, statusDelayMs } from '#runtime/patch-status';
import { Reconciler, watch, watchFleet, type ReconcileRequest } from '#runtime/reconciler';
import type { Result } from '#runtime/work-queue';

/** Writes the status of member budgets. No decision ever reads that status. */
export class MemberBudgetReconciler extends Reconciler {
  protected readonly watches = [
    watchFleet(({ members }) => (members ? this.initialRequests() : [])),
    watch([MEMBER_BUDGET], ({ name }, budget) => [{ key: name, afterMs: statusDelayMs(budget) }]),
    watch([LEDGER], ({ name }) => (name === MEMBER_LEDGER ? this.initialRequests() : [])),
  ];

  constructor(context: Context) {
    super(context, { subject: 'budget', concurrency: 1 });
  }

  protected override initialRequests(): ReconcileRequest[] {
    return this.context.cache.fleet.memberBudgets.keys().map((key) => ({ key, afterMs: STATUS_COALESCE_MS }));
  }

  protected async reconcile(name: string): Promise<Result> {
    const { store, cache, runtime, signal } = this.context;
    await cache.whenSynced(signal);
    const budget = cache.fleet.memberBudgets.get(name);
    if (!budget) return {};
    const { status, recheckAtMs } = memberBudgetStatusOf(cache.fleet, budget, runtime.now());
    await patchStatus(store, MEMBER_BUDGET, { name }, budget.status, status);
    return this.requeueAt(recheckAtMs);
  }
}

function memberBudgetStatusOf(
  fleet: Fleet,
  object: MemberBudget,
  nowMs: number,
): { status: MemberBudgetStatus; recheckAtMs: number } {
  const { budget, budgetStatus: current } = evaluateMemberBudget(fleet, object, nowMs);
  const size = current.summary.expected ?? 0;
  const type = 'SelectsClusters';
  const selects =
    size > 0
      ? { type, holds: true, reason: 'Selected', message: `it counts ${countOf(size, 'cluster')}` }
      : { type, holds: false, reason: 'NoClusters', message: noneMatch('member cluster', object.spec.clusterSelector) };
  const conditions = conditionsOf(budgetConditionsOf(budget, selects, size > 0 ? [current] : [], nowMs), object, nowMs);
  const status = { observedGeneration: budget.generation, ...numbersOf(current), conditions };
  return { status, recheckAtMs: current.recheckAtMs };
}
