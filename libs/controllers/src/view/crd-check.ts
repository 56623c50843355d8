import { failedWith, messageOf } from '#api/errors';
import { BUDGET, MEMBER_BUDGET, NAMESPACED_BUDGET, POD_BUDGET, type Kind } from '#api/kind';
import { CRD, crdNameOf, diagnoseCrd, SCHEMA_DIGESTS } from '#api/revisions';
import { KUBEFLEET_BUDGET } from '#fleet/kinds';
import type { Store } from '#store/port';
import { sleep, type Runtime } from '../runtime.js';

const WHILE_FAILING_MS = 1000;
const WHILE_PASSING_MS = 10_000;

export const BUDGET_KINDS: readonly Kind[] = [BUDGET, NAMESPACED_BUDGET, MEMBER_BUDGET, POD_BUDGET, KUBEFLEET_BUDGET];

/**
 * Keeps asking whether the installed CRDs are new enough, and whether any is being deleted or has been replaced.
 * It reads them by name, so RBAC can grant just those.
 */
export class CrdCheck {
  /** Empty once they are known to be in order. */
  problems: readonly string[] = ['still reading the CRDs'];
  /** How often budgets have, or may have, left the view; and how many of those times the last reading came after. */
  private removals = 0;
  private readAfterRemovals = 0;
  private reading?: Promise<void>;
  private readonly present = new Set<Kind>();

  constructor(
    private readonly store: Pick<Store, 'get'>,
    private readonly runtime: Runtime,
    /** The CRD of any other kind may be absent. */
    private readonly watched: readonly Kind[],
    /** Filled in by kind, with when its CRD was last created or removed. */
    private readonly changedAtMs: Map<string, number>,
  ) {}

  /** A CRD is marked as deleted before its objects go, so a reading from after a budget went shows if that was why. */
  get isCurrent(): boolean {
    return this.readAfterRemovals === this.removals;
  }

  noteBudgetRemoved(): void {
    this.removals++;
  }

  /** Joins the reading under way, if there is one. Rejects if the API server cannot be asked. */
  read(): Promise<void> {
    return (this.reading ??= this.readAll().finally(() => (this.reading = undefined)));
  }

  /** An outage says nothing about the CRDs, and the watches report it. */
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
      const kinds = [...SCHEMA_DIGESTS.keys(), KUBEFLEET_BUDGET];
      problems = (await Promise.all(kinds.map((kind) => this.problemsWith(kind)))).flat();
    } catch (error) {
      if (failedWith(error, 'Unavailable', 'Unauthorized')) throw error;
      problems = [`cannot tell whether the CRDs are new enough and still in place: ${messageOf(error)}`];
    }
    for (const problem of problems) if (!this.problems.includes(problem)) this.runtime.log.warn({}, problem);
    [this.problems, this.readAfterRemovals] = [problems, removals];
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
