// A message between threads is copied in one go, which would block the controller for as long as that takes. So long
// lists travel as serialized batches, and the controller's thread can pause between them.
import { deserialize, serialize } from 'node:v8';

const BATCH_SIZE = 500;

/** The type parameter records what the bytes hold. */
export type Batch<Item> = Uint8Array<ArrayBuffer> & { readonly of?: Item };

/** Each has a buffer of its own, so that it can be moved to another thread and need not be copied. */
export function* batchesOf<Item>(items: readonly Item[]): Generator<Batch<Item>> {
  for (let start = 0; start < items.length; start += BATCH_SIZE)
    yield new Uint8Array(serialize(items.slice(start, start + BATCH_SIZE)));
}

export function itemsIn<Item>(batch: Batch<Item>): Item[] {
  return deserialize(batch) as Item[];
}
