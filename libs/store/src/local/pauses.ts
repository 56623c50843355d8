import type { Backend } from './backend.js';

export type Pausable = Pick<Backend, 'pause'>;

/** An ordinary commit is smaller than this, and so never pauses. */
const ITEMS_PER_PAUSE = 200;

/** Like `map`, but a long list, such as that of a whole fleet being applied, does not block the process. */
export async function mapWithPauses<Item, Result>(
  backend: Pausable,
  items: Iterable<Item>,
  step: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    if (backend.pause && results.length > 0 && results.length % ITEMS_PER_PAUSE === 0) await backend.pause();
    results.push(step(item));
  }
  return results;
}
