import { ApiError } from '#api/errors';
import { LEDGER, POD_BUDGET } from '#api/kind';
import { selects } from '#api/selector';
import type { Context } from '#runtime/context';
import { patchStatus } from '#runtime/patch-status';
import { Reconciler, watch, type ReconcileRequest } from '#runtime/reconciler';
import type { Result } from '#runtime/work-queue';
import { deleteIfUnchanged } from '#store/port';
import { ledgerNameOf, POD_LEDGER_PREFIX, type PodBudget } from './decision/pod-rules.js';
import { MAX_SELECTED, podStateOf } from './decision/pod-state.js';
import type { PodFacts } from './decision/pod.js';
import { podBudgetStatusOf } from './pod-budget-status.js';
import type { PodGuard } from './pod-guard.js';
import { PodInformers } from './pod-informers.js';
import { isRecorded } from './pod-round.js';
import { clustersOf, readMembers } from './read-members.js';

/** Changes this close together share one reconcile. */
const COALESCE_MS = 1000;
/** Scales are not watched, and a hold lapses with no watch event. */
const RESYNC_MS = 10_000;

export function podReconcilers(context: Context, guard: PodGuard): Reconciler[] {
  const informers = new PodInformers(guard.context.members, context.signal);
  return [new PodBudgetReconciler(context, guard, informers), new PodGarbageCollector(context, guard, informers)];
}

/**
 * Writes each pod budget's status. It also records in the budget's ledger what must not wait for the next eviction:
 * each member's number of pods, and when a zone recovered. No decision depends on it running.
 */
class PodBudgetReconciler extends Reconciler {
  protected readonly watches = [
    watch([POD_BUDGET], ({ name }, budget) => {
      if (!budget) return [];
      const isObserved = budget.status?.observedGeneration === budget.metadata.generation;
      return [isObserved ? { key: name, afterMs: 2 * COALESCE_MS } : name];
    }),
  ];

  constructor(
    context: Context,
    private readonly guard: PodGuard,
    private readonly informers: PodInformers,
  ) {
    super(context, { subject: 'budget', concurrency: 4 });
  }

  protected override initialRequests(): string[] {
    return this.guard.budgets.keys();
  }

  protected async reconcile(name: string): Promise<Result> {
    const { store, cache, runtime, signal } = this.context;
    const { context, budgets } = this.guard;
    await cache.whenSynced(signal);
    const budget = budgets.get(name);
    if (!budget) return {};
    if (context.members.problem) throw new ApiError('Unavailable', context.members.problem);

    const { namespace, selector } = budget.spec;
    const ledger = cache.fleet.ledgers.get(ledgerNameOf(budget));
    const soon = ({ metadata }: PodBudget): ReconcileRequest => ({ key: metadata.name, afterMs: COALESCE_MS });
    const onChange = (): void => this.enqueue(budgets.by('namespace', namespace).map(soon));
    const cachedPods = async (cluster: string): Promise<PodFacts[]> => {
      const { pods, synced, problem } = this.informers.get(cluster, namespace, onChange);
      if (problem) throw new ApiError('Unavailable', problem);
      if (!synced) return context.members.get(cluster).pods(namespace, selector, MAX_SELECTED);
      return [...pods.values()].filter(({ labels }) => selects(selector, labels));
    };
    const members = await readMembers(context, budget, ledger?.spec, cachedPods);
    const nowMs = runtime.now();
    const state = podStateOf(budget, members, ledger?.spec, nowMs, nowMs);
    // An informer may lag, so what it shows is never recorded. A round reads the members for itself.
    if (!isRecorded(state, ledger)) await this.guard.refresh(budget);
    await patchStatus(store, POD_BUDGET, { name }, budget.status, podBudgetStatusOf(state, members.length, nowMs));
    return { requeueAfterMs: RESYNC_MS };
  }
}

/** Stops the informers, and deletes the ledgers, that no pod budget needs any more. It has a single key. */
class PodGarbageCollector extends Reconciler {
  protected readonly watches = [watch([POD_BUDGET], (_ref, budget) => (budget ? [] : this.initialRequests()))];

  constructor(
    context: Context,
    private readonly guard: PodGuard,
    private readonly informers: PodInformers,
  ) {
    super(context, { subject: 'ledger', concurrency: 1 });
  }

  protected override initialRequests(): string[] {
    return ['all'];
  }

  protected async reconcile(): Promise<Result> {
    const { store, cache, signal } = this.context;
    const { context, budgets } = this.guard;
    await cache.whenSynced(signal);
    this.informers.stopAllBut(
      [...budgets.values()].flatMap((budget) =>
        clustersOf(context, budget, undefined).map((cluster) => ({ cluster, namespace: budget.spec.namespace })),
      ),
    );

    const ledgers = [...cache.fleet.ledgers.values()].filter(({ metadata }) =>
      metadata.name.startsWith(POD_LEDGER_PREFIX),
    );
    const orphans = (): typeof ledgers => {
      const names = new Set([...budgets.values()].map(ledgerNameOf));
      return ledgers.filter(({ metadata }) => !names.has(metadata.name));
    };
    if (orphans().length > 0) await cache.passBarrier(POD_BUDGET, { readOnly: true });
    for (const ledger of orphans()) await deleteIfUnchanged(store, LEDGER, ledger);
    return { requeueAfterMs: RESYNC_MS };
  }
}
