import type { Kind } from '#api/kind';
import { crdNameOf } from '#api/revisions';
import { timeOf } from '#engine/rules/rule';
import type { Budget } from '#engine/snapshot';
import type { Fleet } from './fleet.js';

/**
 * Deleting a CRD deletes every budget of its kind, and nobody meant that as permission for a request that was waiting.
 * Says so if one of the `kinds` has lost its CRD since `filedAt`, and none of the budgets that now `apply` is of it.
 */
export function whyBudgetsMayBeLost(
  fleet: Fleet,
  kinds: readonly Kind[],
  apply: readonly Pick<Budget, 'kind'>[],
  filedAt: string,
): string | undefined {
  for (const kind of kinds) {
    const changedAtMs = fleet.crdChangedAtMs.get(kind.kind) ?? -Infinity;
    if (changedAtMs <= Date.parse(filedAt) || apply.some((budget) => budget.kind === kind.kind)) continue;
    return `the CRD ${crdNameOf(kind)} was removed or replaced at ${timeOf(changedAtMs)}, after this request was filed, so a budget that applied may be lost; restore the budgets, or file the request again`;
  }
  return undefined;
}
