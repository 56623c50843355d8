import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { memoryStore } from '#store/local/memory';
import type { Store } from '#store/port';
import { startApiServer, type ApiServer, type ApiServerOptions } from './api-server.js';
import { putInto, wipe } from './put.js';

/** Which Jest project is running. */
export const MODE: 'embedded' | 'kubernetes' = (globalThis as any).STORE;

export interface StoreUnderTest {
  store: Store;
  /** The same store, with only the hub's rights. */
  hubStore: Store;
  /** In the kubernetes project only. */
  api: ApiServer;
  put: (...manifests: any[]) => Promise<any[]>;
}

/**
 * One store for a test file or a `describe`, emptied after each test: an API server or a SQLite file, by project.
 * Its fields are set in `beforeAll`.
 */
export function useStore(options: ApiServerOptions & { inMemory?: boolean } = {}): StoreUnderTest {
  const fixture = { put: (...manifests) => putInto(fixture.store, ...manifests) } as StoreUnderTest;
  const cleanups: (() => unknown)[] = [];
  beforeAll(async () => {
    if (options.inMemory) {
      fixture.store = memoryStore({ now: Date.now, random: Math.random });
    } else if (MODE === 'kubernetes') {
      // Each driver is slow to load, so only the one in use is.
      const [api, { connectKubernetes }] = await Promise.all([
        startApiServer(options),
        import('#store/kubernetes/store'),
      ]);
      cleanups.push(api.stop);
      const hubStore = await connectKubernetes({ kubeconfig: api.hubKubeconfig });
      cleanups.push(() => hubStore.close());
      Object.assign(fixture, { api, hubStore, store: await connectKubernetes({ kubeconfig: api.kubeconfig }) });
    } else {
      const { openDatabase } = await import('#store/sql/database');
      const directory = mkdtempSync(join(tmpdir(), 'unmoor-db-'));
      cleanups.push(() => rmSync(directory, { recursive: true }));
      const database = await openDatabase(join(directory, 'test.db'), { exclusive: true });
      cleanups.push(() => database.close());
      fixture.store = await database.store();
    }
    if (fixture.store.mode === 'embedded') fixture.hubStore = fixture.store;
    cleanups.push(() => fixture.store.close());
  });
  afterEach(() => wipe(fixture.store));
  afterAll(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
  });
  return fixture;
}
