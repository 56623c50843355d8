import { OWN_BUDGET_KINDS, OWN_KINDS } from '#api/definitions';
import { failedWith, messageOf } from '#api/errors';
import type { Kind } from '#api/kind';
import { CRD, crdNameOf, diagnoseCrd } from '#api/revisions';
import { KUBEFLEET_BUDGET } from '#kubefleet/kinds';
import type { Store } from '#store/port';
import { sleep, type Runtime } from './runtime.js';

const WHILE_FAILING_MS = 1000;
const WHILE_PASSING_MS = 10_000;

export const BUDGET_KINDS: readonly Kind[] = [...OWN_BUDGET_KINDS, KUBEFLEET_BUDGET];

/**
 * Polls the CRDs. An old one would prune what unmoor records, and one that is deleted takes its budgets with it, which
 * must not be mistaken for "no budget applies". They are read by name, so that RBAC can grant just those.
 */
export class CrdCheck {
  /** Empty once they are known to be in order. */
  problems: readonly string[] = ['still reading the CRDs'];
  /** How often a budget has, or may have, left the cache. */
  private removals = 0;
  private removalsAtLastRead = 0;
  private reading?: Promise<void>;
  private readonly present = new Set<Kind>();

  constructor(
    private readonly store: Pick<Store, 'get'>,
    private readonly runtime: Runtime,
    /** Only the CRDs of these kinds are required. */
    private readonly watched: readonly Kind[],
    /** This class fills it in: by kind, when the CRD was last created or removed. */
    private readonly changedAtMs: Map<string, number>,
  ) {}

  /** Whether the CRDs were read after a budget last disappeared, which shows whether it was deleted with its CRD. */
  get isCurrent(): boolean {
    return this.removalsAtLastRead === this.removals;
  }

  noteBudgetRemoved(): void {
    this.removals++;
  }

  /** Joins the read in progress, if there is one. Rejects if the API server is unavailable. */
  read(): Promise<void> {
    return (this.reading ??= this.readAll().finally(() => (this.reading = undefined)));
  }

  /** Like `read`, but ignores an outage, which the informers already report. */
  check(): Promise<void> {
    return this.read().catch(() => undefined);
  }

  async keepChecking(signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(this.runtime, this.problems.length > 0 ? WHILE_FAILING_MS : WHILE_PASSING_MS, signal);
      if (signal.aborted) return;
      await this.check();
    }
  }

  private async readAll(): Promise<void> {
    const { removals } = this;
    let problems: string[];
    try {
      const kinds = [...OWN_KINDS, KUBEFLEET_BUDGET];
      problems = (await Promise.all(kinds.map((kind) => this.problemsWith(kind)))).flat();
    } catch (error) {
      if (failedWith(error, 'Unavailable', 'Unauthorized')) throw error;
      problems = [`cannot tell whether the CRDs are new enough and still in place: ${messageOf(error)}`];
    }
    for (const problem of problems) if (!this.problems.includes(problem)) this.runtime.log.warn({}, problem);
    this.problems = problems;
    this.removalsAtLastRead = removals;
  }

  private async problemsWith(kind: Kind): Promise<string[]> {
    const name = crdNameOf(kind);
    const crd = await this.store.get(CRD, { name });
    if (!crd) {
      if (this.present.delete(kind)) this.changedAtMs.set(kind.kind, this.runtime.now());
      return this.watched.includes(kind) && !kind.optional ? [`waiting for the CRD ${name}`] : [];
    }
    this.present.add(kind);
    this.changedAtMs.set(kind.kind, Date.parse(crd.metadata.creationTimestamp));
    if (crd.metadata.deletionTimestamp && this.watched.includes(kind))
      return [`the CRD ${name} is being deleted, and every ${kind.kind} with it`];
    const outdated = diagnoseCrd(kind, crd);
    return outdated ? [outdated.message] : [];
  }
}
