import type { CurrentBudgetStatus } from '#engine/budget-status';
import { idOf } from '#engine/budgets';
import type { Budget } from '#engine/model';
import { budgetStatusesOf } from '#fleet/assess';
import type { Context } from '#runtime/context';
import { STATUS_COALESCE_MS } from '#runtime/patch-status';
import { Reconciler, watchFleet } from '#runtime/reconciler';
import { elapsedMs, sleep } from '#runtime/runtime';
import { MAX_REQUEUE_MS, type Result } from '#runtime/work-queue';

/** Budget status waits while evictions are being decided, but for no longer than this. */
const MAX_YIELD_MS = 5000;
const PLACEMENTS_PER_TICK = 200;

/**
 * Keeps what each budget would allow for each of its placements. Its keys are placements, so a change to one of the
 * thousands that a budget may select costs one evaluation.
 */
export class BudgetEvaluator extends Reconciler {
  /** By budget id, then by placement. */
  private readonly results = new Map<string, Map<string, CurrentBudgetStatus>>();
  private readonly budgetIdsOf = new Map<string, string[]>();
  private evaluations = 0;
  private busySinceMs?: number;

  protected readonly watches = [watchFleet(({ placements = [] }) => placements)];

  constructor(
    context: Context,
    private readonly evictionsAreBusy: () => boolean,
    private readonly onChange: (budgetId: string) => void,
  ) {
    super(context, { subject: 'placement', concurrency: 1 });
  }

  /** The budget's results by placement. Undefined while so many are outdated that a status made of them would be wrong. */
  resultsOf(budget: Budget): ReadonlyMap<string, CurrentBudgetStatus> | undefined {
    const results = this.results.get(idOf(budget)) ?? new Map<string, CurrentBudgetStatus>();
    const isOutdated =
      results.size === 0 || [...results.values()].some(({ summary }) => summary.generation !== budget.generation);
    return this.queue.depth > (isOutdated ? 0 : PLACEMENTS_PER_TICK) ? undefined : results;
  }

  /** Waits until no eviction is being decided. After `MAX_YIELD_MS` of that, each call only pauses for `pauseMs`. */
  async yieldToEvictions(pauseMs = 0): Promise<void> {
    const { runtime, signal, cache } = this.context;
    await cache.whenSynced(signal);
    while (this.evictionsAreBusy() && !signal.aborted) {
      this.busySinceMs ??= runtime.now();
      if (elapsedMs(this.busySinceMs, runtime.now()) > MAX_YIELD_MS)
        return pauseMs > 0 ? sleep(runtime, pauseMs, signal) : undefined;
      await sleep(runtime, STATUS_COALESCE_MS, signal);
    }
    this.busySinceMs = undefined;
  }

  protected override initialRequests(): string[] {
    return this.context.cache.fleet.placements.keys();
  }

  protected async reconcile(key: string): Promise<Result> {
    const { cache, runtime, signal } = this.context;
    if (++this.evaluations % PLACEMENTS_PER_TICK === 0) await sleep(runtime, 0, signal);
    await this.yieldToEvictions();

    const current = budgetStatusesOf(cache.fleet, key, runtime.now());
    for (const id of new Set([...(this.budgetIdsOf.get(key) ?? []), ...current.keys()])) {
      const [result, byPlacement] = [current.get(id), this.results.get(id) ?? new Map<string, CurrentBudgetStatus>()];
      if (result) byPlacement.set(key, result);
      else byPlacement.delete(key);
      if (byPlacement.size > 0) this.results.set(id, byPlacement);
      else this.results.delete(id);
      this.onChange(id);
    }
    if (current.size === 0) {
      this.budgetIdsOf.delete(key);
      return {};
    }
    this.budgetIdsOf.set(key, [...current.keys()]);
    const timesMs = [...current.values()].map(({ recheckAtMs }) => recheckAtMs);
    return this.requeueAt(Math.min(runtime.now() + MAX_REQUEUE_MS, ...timesMs));
  }
}
