import type { Store } from '#store/port';
import type { Runtime } from './runtime.js';
import type { View } from './view/view.js';

/** What a controller works with, for as long as this hub leads. */
export interface Context {
  readonly store: Store;
  readonly runtime: Runtime;
  readonly view: View;
  readonly signal: AbortSignal;
}

export interface Controller {
  /** After the signal has aborted: resolves when the work under way has ended. */
  stopped(): Promise<void>;
}
