import { loadFleet } from '#controllers/load-fleet';
import type { Fleet } from '#fleet/fleet';
import { memoryStore } from '#store/local/memory';
import { documentsAt } from './manifests.js';
import { RUNTIME } from './runtime.js';

/** The fleet as an embedded hub would see it after applying the files. */
export async function fleetAt(paths: readonly string[], recursive?: boolean): Promise<Fleet> {
  const store = memoryStore(RUNTIME);
  await store.apply(await documentsAt(paths, recursive));
  return loadFleet(store);
}
