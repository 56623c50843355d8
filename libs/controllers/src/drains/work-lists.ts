import { listWorks } from '#kubefleet/lists';
import type { WorkList } from '#kubefleet/work';
import { elapsedMs, type Runtime } from '#runtime/runtime';
import type { Store } from '#store/port';

const RELIST_EVERY_MS = 500;

/** The latest list of Works for each cluster that one drain is emptying. */
export class WorkLists {
  readonly latest = new Map<string, WorkList>();
  private readonly listedAtMs = new Map<string, number>();

  constructor(
    private readonly store: Pick<Store, 'list'>,
    private readonly runtime: Runtime,
  ) {}

  /** Lists the Works of each cluster whose last list is not recent. Returns whether any was listed. */
  async refresh(clusters: readonly string[]): Promise<boolean> {
    const nowMs = this.runtime.now();
    const due = clusters.filter((name) => elapsedMs(this.listedAtMs.get(name) ?? -Infinity, nowMs) >= RELIST_EVERY_MS);
    const relist = async (name: string): Promise<void> => {
      this.listedAtMs.set(name, nowMs);
      this.latest.set(name, await listWorks(this.store, name));
    };
    await Promise.all(due.map(relist));
    return due.length > 0;
  }

  /** Lists the clusters now and forgets every other list, so that nothing is concluded from an earlier one. */
  async replace(clusters: readonly string[]): Promise<void> {
    this.latest.clear();
    this.listedAtMs.clear();
    await this.refresh([...new Set(clusters)]);
  }
}
