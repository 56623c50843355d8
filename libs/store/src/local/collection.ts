import { ApiError } from '#api/errors';
import { keyOf, type Stored } from '#api/object';
import type { ListOptions } from '#api/operations';
import { selects } from '#api/selector';
import type { Write } from './backend.js';

/** The changes kept for watches that resume, as JSON. A count would be no bound: one version of a drain can be 100 KiB. */
const BYTES_KEPT = 2 * 2 ** 20;
const MAX_REMOVED_KEYS = 1000;

interface KeptChange {
  write: Write;
  size: number;
}

/** The committed objects of one kind, and their latest changes. */
export class Collection {
  readonly objects = new Map<string, Stored>();
  private sortedKeys: string[] = [];
  /** Keys that were added or removed since the last sort. */
  private readonly unsorted = new Set<string>();
  /** Those before `oldest` are no longer kept. */
  private changes: (KeptChange | undefined)[] = [];
  private oldest = 0;
  private bytesKept = 0;
  /** Every change after this version is still kept. */
  private compactedVersion: number;

  constructor(public version: number) {
    this.compactedVersion = version;
  }

  load(object: Stored): void {
    const key = keyOf(object.metadata);
    if (!this.objects.has(key)) this.unsorted.add(key);
    this.objects.set(key, object);
  }

  record(write: Write, size: number): void {
    if (write.type === 'Put') this.load(write.object);
    else this.remove(keyOf(write.object.metadata));
    this.version = versionOf(write);
    this.changes.push({ write, size });
    this.bytesKept += size;
    while (this.bytesKept > BYTES_KEPT) {
      const dropped = this.changes[this.oldest] as KeptChange;
      this.changes[this.oldest++] = undefined;
      this.bytesKept -= dropped.size;
      this.compactedVersion = versionOf(dropped.write);
    }
    if (this.oldest * 2 > this.changes.length) [this.changes, this.oldest] = [this.changes.slice(this.oldest), 0];
  }

  changesSince(version: number): Write[] {
    if (version < this.compactedVersion)
      throw new ApiError('Expired', `resource version ${version} is too old; list again`);
    return this.changes.flatMap((change) => (change && versionOf(change.write) > version ? change.write : []));
  }

  /** Matching objects in the order of their keys, starting after `afterKey`. */
  page({ namespace, selector, limit }: ListOptions, afterKey: string): { items: Stored[]; more: boolean } {
    const keys = this.keys();
    const items: Stored[] = [];
    for (let index = firstAfter(keys, afterKey); index < keys.length; index++) {
      const object = this.objects.get(keys[index] ?? '');
      if (!object || (namespace && object.metadata.namespace !== namespace)) continue;
      if (selector && !selects(selector, object.metadata.labels)) continue;
      if (limit && items.length >= limit) return { items, more: true };
      items.push(object);
    }
    return { items, more: false };
  }

  private remove(key: string): void {
    this.objects.delete(key);
    this.unsorted.add(key);
    // A kind that is never listed must not gather keys for ever.
    if (this.unsorted.size > 2 * this.objects.size + MAX_REMOVED_KEYS) this.keys();
  }

  private keys(): string[] {
    if (this.unsorted.size > 0) {
      const kept = this.sortedKeys.filter((key) => !this.unsorted.has(key));
      this.sortedKeys = kept.concat([...this.unsorted].filter((key) => this.objects.has(key))).sort();
      this.unsorted.clear();
    }
    return this.sortedKeys;
  }
}

export function versionOf({ object }: Write): number {
  return Number(object.metadata.resourceVersion);
}

function firstAfter(sorted: readonly string[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? '') <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}
