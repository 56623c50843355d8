import type { Sources } from './backend.js';
import { LocalStore } from './store.js';

/** Keeps nothing. It uses only promises and the given sources, so a run on it can be replayed. */
export function memoryStore(sources: Sources): LocalStore {
  return new LocalStore({ commit: () => Promise.resolve() }, sources);
}
