import type { Kind } from '#api/kind';
import { crdNameOf } from '#api/revisions';
import type { Budget } from '#engine/model';
import { formatTime } from '#engine/rules/rule';
import type { Fleet } from './fleet.js';

/**
 * Deleting a CRD deletes every budget of its kind, which must not unblock a request that was waiting. Returns a message
 * if one of `kinds` has lost its CRD since `filedAt`, and no budget of that kind is `applicable` now.
 */
export function whyBudgetsMayBeLost(
  fleet: Fleet,
  kinds: readonly Kind[],
  applicable: readonly Pick<Budget, 'kind'>[],
  filedAt: string,
): string | undefined {
  for (const kind of kinds) {
    const changedAtMs = fleet.crdChangedAtMs.get(kind.kind) ?? -Infinity;
    if (changedAtMs <= Date.parse(filedAt) || applicable.some((budget) => budget.kind === kind.kind)) continue;
    return `the CRD ${crdNameOf(kind)} was removed or replaced at ${formatTime(changedAtMs)}, after this request was filed, so a budget that applied may be lost; restore the budgets, or file the request again`;
  }
  return undefined;
}
