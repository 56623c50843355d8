import { BUDGET, LEDGER, MEMBER_BUDGET, NAMESPACED_BUDGET } from '#api/kind';
import type { BudgetStatus } from '#api/kinds/budget';
import { idOf } from '#engine/budgets';
import type { Outlook } from '#engine/outlook';
import { outlooksOf } from '#fleet/assess';
import { MEMBER_LEDGER } from '#fleet/outages';
import type { Context, Controller } from '../context.js';
import { elapsedMs, sleep } from '../runtime.js';
import { LONGEST_SLEEP_MS, WorkQueue } from '../work-queue.js';
import { patchStatus } from './patch-status.js';
import { budgetStatusOf, memberBudgetStatusOf } from './status.js';

/** Changes this close together share a write. */
const COALESCE_MS = 100;
/** A status that differs from ours may be another hub's, which will correct ours in turn. */
const CORRECTION_DELAY_MS = 2000;
/** Status gives way to evictions, but not for longer than this. */
const MAX_YIELD_MS = 5000;
const BUSY_PACE_MS = 1000;
const PLACEMENTS_PER_TICK = 200;

/** Keeps each budget's status telling the truth. Nothing here is ever read by a decision. */
export class BudgetController implements Controller {
  /** By budget id, then by placement. */
  private readonly outlooks = new Map<string, Map<string, Outlook>>();
  private readonly budgetsOf = new Map<string, string[]>();
  private readonly placements: WorkQueue;
  private readonly budgets: WorkQueue;
  private readonly memberBudgets: WorkQueue;
  private surveyed = 0;
  private busySinceMs?: number;

  constructor(
    private readonly context: Context,
    private readonly evictionsAreBusy: () => boolean,
  ) {
    const { view, runtime, signal } = context;
    const shared = { subject: 'budget', runtime, signal };
    this.placements = new WorkQueue({
      ...shared,
      subject: 'placement',
      concurrency: 1,
      work: (key) => this.survey(key),
    });
    this.budgets = new WorkQueue({ ...shared, concurrency: 4, work: (id) => this.writeBudget(id) });
    this.memberBudgets = new WorkQueue({ ...shared, concurrency: 1, work: (name) => this.writeMemberBudget(name) });

    const wakeMemberBudgets = (): void => {
      for (const { metadata } of view.fleet.memberBudgets.values())
        this.memberBudgets.addAfter(metadata.name, COALESCE_MS);
    };
    view.on('touched', signal, ({ placements = [], members }) => {
      for (const key of placements) if (key !== undefined) this.placements.add(key);
      if (members) wakeMemberBudgets();
    });
    view.on('set', signal, (kind, ref, object) => {
      const answered = (object?.status as BudgetStatus | undefined)?.observedGeneration === object?.metadata.generation;
      const delayMs = answered ? CORRECTION_DELAY_MS : COALESCE_MS;
      if (kind === BUDGET || kind === NAMESPACED_BUDGET)
        this.budgets.addAfter(idOf({ ...ref, kind: kind.kind }), delayMs);
      if (kind === MEMBER_BUDGET) this.memberBudgets.addAfter(ref.name, delayMs);
      if (kind === LEDGER && ref.name === MEMBER_LEDGER) wakeMemberBudgets();
    });
    for (const { key } of view.fleet.placements.values()) this.placements.add(key);
    for (const budget of view.fleet.budgets.values()) this.budgets.addAfter(idOf(budget), COALESCE_MS);
    wakeMemberBudgets();
  }

  async stopped(): Promise<void> {
    await Promise.all([this.placements, this.budgets, this.memberBudgets].map((queue) => queue.stopped()));
  }

  /** Once it has yielded long enough it goes on, pausing for `paceMs` each time. */
  private async giveWay(paceMs = 0): Promise<void> {
    const { runtime, signal, view } = this.context;
    await view.whenSynced(signal);
    while (this.evictionsAreBusy() && !signal.aborted) {
      this.busySinceMs ??= runtime.now();
      if (elapsedMs(this.busySinceMs, runtime.now()) > MAX_YIELD_MS)
        return paceMs > 0 ? sleep(runtime, paceMs, signal) : undefined;
      await sleep(runtime, COALESCE_MS, signal);
    }
    this.busySinceMs = undefined;
  }

  private async survey(key: string): Promise<number> {
    const { view, runtime, signal } = this.context;
    if (++this.surveyed % PLACEMENTS_PER_TICK === 0) await sleep(runtime, 0, signal);
    await this.giveWay();
    const current = outlooksOf(view.fleet, key, runtime.now());
    for (const id of new Set([...(this.budgetsOf.get(key) ?? []), ...current.keys()])) {
      const [outlook, byPlacement] = [current.get(id), this.outlooks.get(id) ?? new Map<string, Outlook>()];
      if (outlook) byPlacement.set(key, outlook);
      else byPlacement.delete(key);
      if (byPlacement.size > 0) this.outlooks.set(id, byPlacement);
      else this.outlooks.delete(id);
      this.budgets.addAfter(id, COALESCE_MS);
    }
    if (current.size > 0) this.budgetsOf.set(key, [...current.keys()]);
    else this.budgetsOf.delete(key);
    const resurveyAtMs = runtime.now() + LONGEST_SLEEP_MS;
    return Math.min(...[...current.values()].map(({ recheckAtMs }) => Math.min(recheckAtMs, resurveyAtMs)));
  }

  private async writeBudget(id: string): Promise<number | undefined> {
    const { store, view, runtime } = this.context;
    await this.giveWay(BUSY_PACE_MS);
    const budget = view.fleet.budgets.get(id);
    if (!budget || budget.fromKubeFleet) return undefined;
    const outlooks = this.outlooks.get(id) ?? new Map<string, Outlook>();
    const behind =
      outlooks.size === 0 || [...outlooks.values()].some(({ standing }) => standing.generation !== budget.generation);
    // Half a survey would give a status that is simply wrong.
    if (this.placements.depth > (behind ? 0 : PLACEMENTS_PER_TICK)) return runtime.now() + COALESCE_MS;

    const written = view.budgetStatuses.get(id);
    const status = budgetStatusOf(view.fleet, budget, outlooks, written?.conditions, runtime.now());
    await patchStatus(store, budget.namespace ? NAMESPACED_BUDGET : BUDGET, budget, written, status);
    return undefined;
  }

  private async writeMemberBudget(name: string): Promise<number | undefined> {
    const { store, view, runtime, signal } = this.context;
    await view.whenSynced(signal);
    const budget = view.fleet.memberBudgets.get(name);
    if (!budget) return undefined;
    const { status, recheckAtMs } = memberBudgetStatusOf(view.fleet, budget, runtime.now());
    await patchStatus(store, MEMBER_BUDGET, { name }, budget.status, status);
    return recheckAtMs;
  }
}
