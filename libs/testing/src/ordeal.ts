// A drain of a busy fleet, for a test to do harm to while an outsider watches.
import { expect } from '@jest/globals';
import { DRAIN, EVICTION, LEDGER } from '#api/kind';
import { BINDING } from '#kubefleet/kinds';
import { listAll, type Store } from '#store/port';
import { busyFleet, SIX } from './busy-fleet.js';
import { eventually } from './eventually.js';
import { drain } from './objects.js';

const PATIENCE = { timeoutMs: 120_000 };

/** `put` applies manifests, and `store` reads them back by a way that the harm leaves alone or that recovers. */
export async function startOrdeal(
  store: Pick<Store, 'list' | 'watch' | 'get'>,
  put: (manifests: any[]) => Promise<unknown>,
  size: number,
) {
  const { manifests, guard, onSix } = busyFleet(size);
  await put(manifests);
  const originals = await listAll(store, BINDING);
  const seen = await guard(store);
  await put([drain('six', { clusterNames: SIX, maxConcurrentClusters: 2, maxConcurrentEvictions: 10 })]);
  const phase = async () => (await store.get(DRAIN, { name: 'six' }))?.status?.phase;

  return {
    /** Waits until this share of the work has been done since the last call, and more is left. */
    async progress(share: number) {
      const goal = seen.deletions + onSix * share;
      await eventually(() => seen.deletions >= goal, PATIENCE);
      expect(await phase()).toBe('Draining');
    },

    /** The drain finishes, no budget was broken, and no eviction was lost, left stuck or done twice. */
    async survived() {
      await eventually(async () => expect(await phase()).toBe('Drained'), PATIENCE);
      await eventually(async () =>
        expect((await listAll(store, LEDGER)).flatMap(({ spec }) => spec.reservations ?? [])).toEqual([]),
      );
      const evictions = await eventually(async () => {
        const all = await listAll(store, EVICTION);
        expect(all.filter(({ status }) => status?.phase !== 'Evicted')).toEqual([]);
        return all;
      });
      await seen.stop();
      expect(seen.broken).toEqual([]);
      const claimed = evictions.flatMap(({ status }) => status?.claim?.uid ?? []);
      const left = new Set((await listAll(store, BINDING)).map(({ metadata }) => metadata.uid));
      for (const { metadata, spec } of originals) {
        const fate = {
          name: metadata.name,
          claims: claimed.filter((uid) => uid === metadata.uid).length,
          left: left.has(metadata.uid),
        };
        expect(fate).toMatchObject(
          SIX.includes(spec.targetCluster) ? { claims: 1, left: false } : { claims: 0, left: true },
        );
      }
      return evictions;
    },
  };
}
