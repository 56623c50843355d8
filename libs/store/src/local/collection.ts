import { ApiError } from '#api/errors';
import { keyOf, type Stored } from '#api/object';
import { selects } from '#api/selector';
import type { ListOptions } from '../port.js';
import type { Write } from './backend.js';

const CHANGES_KEPT = 10_000;

/** The committed objects of one kind, and their latest changes. */
export class Collection {
  readonly objects = new Map<string, Stored>();
  private sortedKeys: string[] = [];
  /** Keys that came or went since the last sort. */
  private readonly unsorted = new Set<string>();
  private readonly ring: Write[] = [];
  private oldest = 0;
  /** Every change after this version is in the ring. */
  private horizon: number;

  constructor(public version: number) {
    this.horizon = version;
  }

  load(object: Stored): void {
    const key = keyOf(object.metadata);
    if (!this.objects.has(key)) this.unsorted.add(key);
    this.objects.set(key, object);
  }

  record(write: Write): void {
    if (write.type === 'Put') this.load(write.object);
    else this.remove(keyOf(write.object.metadata));
    this.version = versionOf(write);
    const dropped = this.ring.length < CHANGES_KEPT ? undefined : this.ring[this.oldest];
    if (!dropped) return void this.ring.push(write);
    this.horizon = versionOf(dropped);
    this.ring[this.oldest] = write;
    this.oldest = (this.oldest + 1) % CHANGES_KEPT;
  }

  changesSince(version: number): Write[] {
    if (version < this.horizon) throw new ApiError('Expired', `resource version ${version} is too old; list again`);
    const inOrder = [...this.ring.slice(this.oldest), ...this.ring.slice(0, this.oldest)];
    return inOrder.filter((write) => versionOf(write) > version);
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
    if (this.unsorted.size > 2 * this.objects.size + CHANGES_KEPT) this.keys();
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
