import type { ClockAndRandom } from './backend.js';
import { LocalStore } from './store.js';

/** A store that persists nothing. It uses no timers and no I/O, so a run on it can be replayed. */
export function memoryStore(runtime: ClockAndRandom): LocalStore {
  return new LocalStore({ commit: () => Promise.resolve() }, runtime);
}
