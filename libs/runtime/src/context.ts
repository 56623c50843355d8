import type { Store } from '#store/port';
import type { Cache } from './cache.js';
import type { Runtime } from './runtime.js';

/** What every reconciler works with. The signal aborts when this process stops, or loses the leader election. */
export interface Context {
  readonly store: Store;
  readonly runtime: Runtime;
  readonly cache: Cache;
  readonly signal: AbortSignal;
}
