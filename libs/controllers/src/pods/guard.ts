import { LRUCache } from 'lru-cache';
import { ApiError, lostRace, messageOf } from '#api/errors';
import type { HistoryEntry } from '#api/history';
import { POD_BUDGET } from '#api/kind';
import { editionOf } from '#api/object';
import { formatSelector, selects } from '#api/selector';
import { compareText } from '#api/words';
import { MEMBER } from '#fleet/kinds';
import { waved, type PodVerdict } from '#fleet/pods/admit';
import type { PodBudget } from '#fleet/pods/budget';
import { isRunning, type PodFacts } from '#fleet/pods/pod';
import { Table } from '#fleet/table';
import type { Context } from '../context.js';
import type { Prober } from '../gates/gates.js';
import { entryOfPodVerdict } from '../history-entries.js';
import { backoffMs, sleep, within } from '../runtime.js';
import { MEMBER_TIMEOUT_MS } from './look.js';
import type { Members } from './member.js';
import { runRound, type Ask, type RoundParts } from './round.js';

/** A member's API server asks whether a pod may be evicted. */
export interface PodRequest {
  readonly cluster: string;
  readonly namespace: string;
  readonly name: string;
  readonly dryRun: boolean;
  readonly requestedBy?: string;
  /** It is answered within this time, if need be with a refusal. */
  readonly timeoutMs: number;
}

interface Waiter {
  readonly ask?: Ask;
  readonly resolve: (verdict: PodVerdict | undefined) => void;
  readonly reject: (error: unknown) => void;
}

/** What is known of a request so far, which decides its answer if time runs out. */
interface Progress {
  budgets: readonly PodBudget[];
  pod?: PodFacts;
  ask?: Ask;
  over?: boolean;
}

const MAX_WAITING = 2000;
const MAX_ATTEMPTS = 10;

const unguarded = (message: string): PodVerdict => ({ allowed: true, explanation: { code: 'NoBudget', message } });

/** Answers for pods on every hub, leader or not. Requests under the same budgets share rounds. */
export class PodGuard {
  readonly budgets = new Table<PodBudget, 'namespace'>({ namespace: ({ spec }) => spec.namespace });
  readonly parts: RoundParts;
  /** By the budgets' editions: who waits for the round after the one under way. */
  private readonly lines = new Map<string, Waiter[]>();
  private readonly noted = new LRUCache<string, true>({ max: 10_000 });

  constructor(
    context: Context,
    members: Members,
    probe: Prober,
    private readonly note: (entry: HistoryEntry) => void,
  ) {
    this.parts = { ...context, fleet: context.view.fleet, members, probe };
    context.view.on('set', context.signal, (kind, { name }, object) => {
      if (kind === POD_BUDGET) this.budgets.set(name, object as PodBudget | undefined);
    });
  }

  /** Never rejects: what cannot be decided is refused. */
  async review(request: PodRequest): Promise<PodVerdict> {
    const { view, runtime } = this.parts;
    const startMs = runtime.now();
    const progress: Progress = { budgets: [] };
    let verdict: PodVerdict;
    try {
      verdict = await within(runtime, request.timeoutMs, 'the hub or a member', this.decide(request, progress));
    } catch (error) {
      verdict = undecided(progress, error);
    }
    progress.over = true;
    view.announce('timed', 'pod', runtime.now() - startMs);
    if (progress.ask) progress.ask.answered = true;
    if (!request.dryRun) this.remember(request, progress, verdict);
    return verdict;
  }

  /** Brings the budget's ledger up to date. */
  async refresh(budget: PodBudget): Promise<void> {
    await this.join([budget]);
  }

  private async decide({ cluster, namespace, name, dryRun }: PodRequest, progress: Progress): Promise<PodVerdict> {
    const { view, fleet, members, runtime, signal } = this.parts;
    const read = async (): Promise<PodFacts | undefined> =>
      within(runtime, MEMBER_TIMEOUT_MS, cluster, members.get(cluster).pod(namespace, name));
    // Begun beside the barrier, to save a round trip. Its failure matters only if it is awaited.
    const early = this.budgets.has('namespace', namespace) ? read() : undefined;
    const noted = early?.then((pod) => (progress.pod = pod)).catch(() => undefined);
    await view.fresh(POD_BUDGET, { readOnly: dryRun }).catch(async (error: unknown) => {
      // A pod that is not running may go even while the hub's own store is down.
      await noted;
      throw error;
    });
    if (this.budgets.by('namespace', namespace).some(readsClusterLabels)) await view.fresh(MEMBER, { readOnly: true });
    while (view.mustReadCrds) await view.readCrds();
    if (view.crdProblems.length > 0) {
      await noted;
      throw new ApiError('Unavailable', view.crdProblems.join('; '));
    }
    if (!view.synced) await view.whenSynced(signal);

    progress.budgets = this.budgets
      .by('namespace', namespace)
      .filter(({ spec }) => selects(spec.clusterSelector, fleet.members.get(cluster)?.labels))
      .sort((a, b) => compareText(a.metadata.name, b.metadata.name));
    if (progress.budgets.length === 0) return unguarded(`no budget guards ${namespace} in ${cluster}`);
    const pod = (progress.pod = await (early ?? read()));
    progress.budgets = progress.budgets.filter(({ spec }) => pod && selects(spec.selector, pod.labels));
    if (!pod || progress.budgets.length === 0) return unguarded(`no budget selects ${name}`);
    if (members.problem) throw new ApiError('Unavailable', members.problem);

    progress.ask = { cluster, pod, dryRun, answered: progress.over };
    const verdict = await this.join(progress.budgets, progress.ask);
    if (!verdict) throw new Error('its round gave no verdict');
    return verdict;
  }

  private join(budgets: readonly PodBudget[], ask?: Ask): Promise<PodVerdict | undefined> {
    const key = budgets.map(editionOf).join();
    return new Promise((resolve, reject) => {
      const line = this.lines.get(key);
      if (line && line.length >= MAX_WAITING) throw new ApiError('Unavailable', `${MAX_WAITING} requests are waiting`);
      if (line) line.push({ ask, resolve, reject });
      else void this.serve(key, budgets, [{ ask, resolve, reject }]);
    });
  }

  private async serve(key: string, budgets: readonly PodBudget[], line: Waiter[]): Promise<void> {
    const { runtime, signal } = this.parts;
    this.lines.set(key, line);
    for (let failures = 0; line.length > 0;) {
      const waiters = line.splice(0).filter(({ ask }) => !ask?.answered);
      const asks = waiters.flatMap(({ ask }) => ask ?? []);
      if (waiters.length === 0) break;
      try {
        const verdicts = await runRound(
          this.parts,
          budgets,
          asks,
          failures === 0 && !asks.some(({ dryRun }) => dryRun),
        );
        for (const { ask, resolve } of waiters) resolve(ask && verdicts.get(ask));
        failures = 0;
      } catch (error) {
        const raced = lostRace(error) && !signal.aborted;
        if (raced && ++failures < MAX_ATTEMPTS) {
          line.unshift(...waiters);
          await sleep(runtime, backoffMs(runtime, failures, 2, 200), signal);
          continue;
        }
        for (const { reject } of waiters) reject(error);
        failures = 0;
      }
    }
    this.lines.delete(key);
  }

  private remember(request: PodRequest, { budgets, pod }: Progress, verdict: PodVerdict): void {
    const name = verdict.budget ?? budgets[0]?.metadata.name;
    const { cluster, namespace } = request;
    const budget = budgets.find(({ metadata }) => metadata.name === name);
    this.parts.view.announce('reviewed', { cluster, namespace, name: request.name, uid: pod?.uid, budget, verdict });
    if (name === undefined) return;
    const entry = entryOfPodVerdict({ ...request, uid: pod?.uid }, name, verdict, this.parts.runtime.now());
    if (this.noted.has(entry.id)) return;
    this.noted.set(entry.id, true);
    this.note(entry);
  }
}

function readsClusterLabels({ spec: { clusterSelector, zones } }: PodBudget): boolean {
  return formatSelector(clusterSelector) !== '' || (zones !== undefined && zones.source !== 'Pod');
}

function undecided({ pod, budgets }: Progress, error: unknown): PodVerdict {
  if (pod && !isRunning(pod)) return { allowed: true, explanation: waved(pod) };
  const message = `the eviction cannot be judged now: ${messageOf(error)}`;
  const onlyWarns = budgets.length > 0 && budgets.every(({ spec }) => spec.enforcement === 'Warn');
  return { allowed: onlyWarns, explanation: { code: 'ViewStale', message, ...(onlyWarns && { warnings: [message] }) } };
}
