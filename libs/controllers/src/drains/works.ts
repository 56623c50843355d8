import { messageOf, unless } from '#api/errors';
import { clip } from '#api/words';
import { WORK } from '#fleet/kinds';
import { memberNamespaceOf, readWork, WORKS_OF_BINDINGS, type WorkList } from '#fleet/work';
import { listAll, type Store } from '#store/port';
import { elapsedMs, type Runtime } from '../runtime.js';

const RELIST_EVERY_MS = 500;

/** Works hold whole manifests and a fleet has very many, so they are never watched. A hub with no such kind has none. */
export async function listWorks(store: Pick<Store, 'list'>, cluster: string): Promise<WorkList> {
  const options = { namespace: memberNamespaceOf(cluster), selector: WORKS_OF_BINDINGS, metadataOnly: true };
  try {
    return { works: (await unless(listAll(store, WORK, options), 'NotInstalled'))?.map(readWork) ?? [] };
  } catch (error) {
    return { problem: clip(messageOf(error), 1000) };
  }
}

/** The latest list of Works for each cluster that one drain is emptying. */
export class WorkLists {
  readonly latest = new Map<string, WorkList>();
  private readonly listedAtMs = new Map<string, number>();

  constructor(
    private readonly store: Pick<Store, 'list'>,
    private readonly runtime: Runtime,
  ) {}

  /** Lists those of the clusters whose last list is not recent. Says whether there were any. */
  async refresh(clusters: readonly string[]): Promise<boolean> {
    const nowMs = this.runtime.now();
    const due = clusters.filter((name) => elapsedMs(this.listedAtMs.get(name) ?? -Infinity, nowMs) >= RELIST_EVERY_MS);
    await Promise.all(
      due.map(async (name) => {
        this.listedAtMs.set(name, nowMs);
        this.latest.set(name, await listWorks(this.store, name));
      }),
    );
    return due.length > 0;
  }

  /** Lists the clusters now and forgets every other list, so that nothing is concluded from an earlier one. */
  async replace(clusters: readonly string[]): Promise<void> {
    this.latest.clear();
    this.listedAtMs.clear();
    await this.refresh([...new Set(clusters)]);
  }
}
