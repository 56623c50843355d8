import type { Kind } from '#api/kind';
import type { Manifest, ObjectRef, Stored } from '#api/object';
import type { Affected } from '#fleet/fleet';
import type { Context } from './context.js';
import { WorkQueue, type QueueOptions, type Result } from './work-queue.js';

/** A key to reconcile, at once or after a delay. Undefined is skipped. */
export type ReconcileRequest = string | { readonly key: string; readonly afterMs: number } | undefined;

/** Subscribes to one sort of change in the cache, and enqueues the keys that each such change concerns. */
export type Watch = (context: Context, enqueue: (requests: Iterable<ReconcileRequest>) => void) => void;

/** Watches objects of the given kinds. `object` is undefined once it has been deleted. */
export function watch<T extends Manifest>(
  kinds: readonly Kind<T>[] | 'every kind',
  toRequests: (ref: ObjectRef, object: Stored<T> | undefined, kind: Kind) => Iterable<ReconcileRequest>,
): Watch {
  return ({ cache, signal }, enqueue) =>
    cache.on('changed', signal, (kind, ref, object) => {
      if (kinds === 'every kind' || kinds.some((watched) => watched === kind))
        enqueue(toRequests(ref, object as Stored<T> | undefined, kind));
    });
}

/** Watches for any change in the fleet that can alter a decision, including a member that falls silent. */
export function watchFleet(toRequests: (affected: Affected) => Iterable<ReconcileRequest>): Watch {
  return ({ cache, signal }, enqueue) => cache.on('affected', signal, (affected) => enqueue(toRequests(affected)));
}

/**
 * A control loop in the manner of controller-runtime: watches map changes to keys, a work queue holds the keys, and
 * `reconcile` brings the state of one key to what it should be.
 */
export abstract class Reconciler {
  readonly queue: WorkQueue;
  protected abstract readonly watches: readonly Watch[];

  constructor(
    protected readonly context: Context,
    options: Pick<QueueOptions, 'subject' | 'concurrency' | 'logFieldsOf'>,
  ) {
    const { runtime, signal } = context;
    this.queue = new WorkQueue({
      ...options,
      runtime,
      signal,
      reconcile: (key, failures) => this.reconcile(key, failures),
    });
  }

  /** The keys of what is already in the cache when the reconciler starts, such as after it has won an election. */
  protected initialRequests(): Iterable<ReconcileRequest> {
    return [];
  }

  /** Never runs twice at once for one key. If it throws, it is retried with backoff, and `failures` goes up. */
  protected abstract reconcile(key: string, failures: number): Promise<Result>;

  /** Runs until the context's signal aborts. */
  start(): this {
    for (const subscribe of this.watches) subscribe(this.context, (requests) => this.enqueue(requests));
    this.enqueue(this.initialRequests());
    return this;
  }

  protected enqueue(requests: Iterable<ReconcileRequest>): void {
    for (const request of requests) {
      if (typeof request === 'string') this.queue.add(request);
      else if (request) this.queue.addAfter(request.key, request.afterMs);
    }
  }

  protected requeueAt(atMs: number): Result {
    return { requeueAfterMs: atMs - this.context.runtime.now() };
  }
}
