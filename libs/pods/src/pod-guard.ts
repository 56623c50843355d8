import { LRUCache } from 'lru-cache';
import { ApiError, isWriteConflict, messageOf } from '#api/errors';
import type { HistoryEntry } from '#api/history';
import { Indexer } from '#api/indexer';
import { POD_BUDGET } from '#api/kind';
import { editionOf } from '#api/object';
import { formatSelector, selects } from '#api/selector';
import { compareText } from '#api/words';
import { MEMBER } from '#kubefleet/kinds';
import type { Context } from '#runtime/context';
import type { Prober } from '#runtime/probe/prober';
import { backoffMs, sleep, within } from '#runtime/runtime';
import { notRunningExplanation, type PodDecision } from './decision/admit.js';
import type { PodBudget } from './decision/pod-rules.js';
import { isRunning, type PodFacts } from './decision/pod.js';
import type { MemberClients } from './members/member-client.js';
import { entryOfPodDecision } from './pod-history.js';
import { runPodRound, type PodContext, type PodEvictionRequest } from './pod-round.js';
import { MEMBER_TIMEOUT_MS } from './read-members.js';

/** A member's API server asks whether a pod may be evicted. */
export interface PodRequest {
  readonly cluster: string;
  readonly namespace: string;
  readonly name: string;
  readonly dryRun: boolean;
  readonly requestedBy?: string;
  /** If there is no decision within this time, the eviction is refused. */
  readonly timeoutMs: number;
}

/** A caller that waits for a round. It has no request if it only wants the ledger brought up to date. */
interface Waiter {
  readonly request?: PodEvictionRequest;
  readonly resolve: (decision: PodDecision | undefined) => void;
  readonly reject: (error: unknown) => void;
}

/** What is known of a request so far, which decides its answer if time runs out. */
interface Progress {
  budgets: readonly PodBudget[];
  pod?: PodFacts;
  answered: boolean;
}

const MAX_WAITING = 2000;
const MAX_ATTEMPTS = 10;

const unguarded = (message: string): PodDecision => ({ allowed: true, explanation: { code: 'NoBudget', message } });

/** Decides pod evictions for the webhook, on every replica. Requests under the same budgets share rounds. */
export class PodGuard {
  readonly budgets = new Indexer<PodBudget, 'namespace'>({ namespace: ({ spec }) => spec.namespace });
  readonly context: PodContext;
  /** By the UIDs and generations of a set of budgets: the callers that wait for its next round. */
  private readonly queues = new Map<string, Waiter[]>();
  private readonly recordedIds = new LRUCache<string, true>({ max: 10_000 });

  constructor(
    context: Context,
    members: MemberClients,
    probe: Prober,
    private readonly appendHistory: (entry: HistoryEntry) => void,
  ) {
    this.context = { ...context, fleet: context.cache.fleet, members, probe };
    context.cache.on('changed', context.signal, (kind, { name }, object) => {
      if (kind === POD_BUDGET) this.budgets.set(name, object as PodBudget | undefined);
    });
  }

  /** Never rejects: what cannot be decided is refused. */
  async review(request: PodRequest): Promise<PodDecision> {
    const { cache, runtime } = this.context;
    const startMs = runtime.now();
    const progress: Progress = { budgets: [], answered: false };
    let decision: PodDecision;
    try {
      decision = await within(runtime, request.timeoutMs, 'the hub or a member', this.decide(request, progress));
    } catch (error) {
      decision = decisionOnError(progress, error);
    }
    progress.answered = true;
    cache.emit('timed', 'pod', runtime.now() - startMs);
    if (!request.dryRun) this.record(request, progress, decision);
    return decision;
  }

  /** Brings the budget's ledger up to date. */
  async refresh(budget: PodBudget): Promise<void> {
    await this.join([budget]);
  }

  private async decide({ cluster, namespace, name, dryRun }: PodRequest, progress: Progress): Promise<PodDecision> {
    const { cache, fleet, members, runtime, signal } = this.context;
    const read = async (): Promise<PodFacts | undefined> =>
      within(runtime, MEMBER_TIMEOUT_MS, cluster, members.get(cluster).pod(namespace, name));
    // The pod is read during the barrier, to save a round trip. A failed read matters only if a budget applies.
    const earlyRead = this.budgets.has('namespace', namespace) ? read() : undefined;
    const earlyReadSettled = earlyRead?.then((pod) => (progress.pod = pod)).catch(() => undefined);
    await cache.passBarrier(POD_BUDGET, { readOnly: dryRun }).catch(async (error: unknown) => {
      // A pod that is not running may be evicted even while the store is down, so find out whether this is one.
      await earlyReadSettled;
      throw error;
    });
    if (this.budgets.by('namespace', namespace).some(readsClusterLabels))
      await cache.passBarrier(MEMBER, { readOnly: true });
    while (cache.mustReadCrds) await cache.readCrds();
    if (cache.crdProblems.length > 0) {
      await earlyReadSettled;
      throw new ApiError('Unavailable', cache.crdProblems.join('; '));
    }
    if (!cache.synced) await cache.whenSynced(signal);

    progress.budgets = this.budgets
      .by('namespace', namespace)
      .filter(({ spec }) => selects(spec.clusterSelector, fleet.members.get(cluster)?.labels))
      .sort((a, b) => compareText(a.metadata.name, b.metadata.name));
    if (progress.budgets.length === 0) return unguarded(`no budget guards ${namespace} in ${cluster}`);
    const pod = (progress.pod = await (earlyRead ?? read()));
    progress.budgets = progress.budgets.filter(({ spec }) => pod && selects(spec.selector, pod.labels));
    if (!pod || progress.budgets.length === 0) return unguarded(`no budget selects ${name}`);
    if (members.problem) throw new ApiError('Unavailable', members.problem);

    const decision = await this.join(progress.budgets, { cluster, pod, dryRun, isAnswered: () => progress.answered });
    if (!decision) throw new Error('its round gave no verdict');
    return decision;
  }

  private join(budgets: readonly PodBudget[], request?: PodEvictionRequest): Promise<PodDecision | undefined> {
    const key = budgets.map(editionOf).join();
    return new Promise((resolve, reject) => {
      const queue = this.queues.get(key);
      if (!queue) void this.runRounds(key, budgets, [{ request, resolve, reject }]);
      else if (queue.length < MAX_WAITING) queue.push({ request, resolve, reject });
      else reject(new ApiError('Unavailable', `${MAX_WAITING} requests are waiting`));
    });
  }

  private async runRounds(key: string, budgets: readonly PodBudget[], queue: Waiter[]): Promise<void> {
    const { runtime, signal } = this.context;
    this.queues.set(key, queue);
    let failures = 0;
    while (queue.length > 0) {
      const waiters = queue.splice(0).filter(({ request }) => !request?.isAnswered());
      if (waiters.length === 0) break;
      const requests = waiters.flatMap(({ request }) => request ?? []);
      // A conflict suggests that a cached ledger is stale, and a dry run makes no write that would reveal it.
      const liveRead = failures > 0 || requests.some(({ dryRun }) => dryRun);
      try {
        const decisions = await runPodRound(this.context, budgets, requests, liveRead);
        for (const { request, resolve } of waiters) resolve(request && decisions.get(request));
        failures = 0;
      } catch (error) {
        const raced = isWriteConflict(error) && !signal.aborted;
        if (raced && ++failures < MAX_ATTEMPTS) {
          queue.unshift(...waiters);
          await sleep(runtime, backoffMs(runtime, failures, 2, 200), signal);
          continue;
        }
        for (const { reject } of waiters) reject(error);
        failures = 0;
      }
    }
    this.queues.delete(key);
  }

  private record(request: PodRequest, { budgets, pod }: Progress, decision: PodDecision): void {
    const { cache, runtime } = this.context;
    const { cluster, namespace, name } = request;
    const budgetName = decision.budget ?? budgets[0]?.metadata.name;
    const budget = budgets.find(({ metadata }) => metadata.name === budgetName);
    cache.emit('podReviewed', { cluster, namespace, name, uid: pod?.uid, budget, decision });
    if (budgetName === undefined) return;
    const entry = entryOfPodDecision({ ...request, uid: pod?.uid }, budgetName, decision, runtime.now());
    if (this.recordedIds.has(entry.id)) return;
    this.recordedIds.set(entry.id, true);
    this.appendHistory(entry);
  }
}

function readsClusterLabels({ spec: { clusterSelector, zones } }: PodBudget): boolean {
  return formatSelector(clusterSelector) !== '' || (zones !== undefined && zones.source !== 'Pod');
}

function decisionOnError({ pod, budgets }: Progress, error: unknown): PodDecision {
  if (pod && !isRunning(pod)) return { allowed: true, explanation: notRunningExplanation(pod) };
  const message = `the eviction cannot be judged now: ${messageOf(error)}`;
  const onlyWarns = budgets.length > 0 && budgets.every(({ spec }) => spec.enforcement === 'Warn');
  return { allowed: onlyWarns, explanation: { code: 'ViewStale', message, ...(onlyWarns && { warnings: [message] }) } };
}
