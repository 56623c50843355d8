// A cache lags behind the API server. Passing the barrier proves that it holds every write to one kind that was
// acknowledged before the call. A kind with few objects is simply listed. For a larger one, the barrier writes a nonce
// to one object and waits for the watch to deliver it: a watch keeps order, so every earlier write has then arrived.
// Waiting for a list's resourceVersion would not do: it is etcd's global revision, which a quiet watch may never reach.
import { OWN_BUDGET_KINDS } from '#api/definitions';
import { isWriteConflict, wasRefused } from '#api/errors';
import { GROUP } from '#api/kind';
import type { ObjectRef, Stored } from '#api/object';
import type { Store } from '#store/port';
import type { Informer } from './informer.js';
import { nonce, type Runtime } from './runtime.js';

interface BarrierOptions {
  readonly store: Store;
  readonly runtime: Runtime;
  readonly signal: AbortSignal;
  readonly listUpTo: number;
  readonly timeoutMs: number;
}

const BARRIER_ANNOTATION = `${GROUP}/barrier`;
const MAX_TIMEOUT_FACTOR = 8;

/** Runs tasks one at a time. Callers share the run that has yet to start, and never one that began before the call. */
class Batcher<T> {
  private last: Promise<unknown> = Promise.resolve();
  private next?: Promise<T>;

  join(task: () => Promise<T>): Promise<T> {
    if (this.next) return this.next;
    this.next = this.last.then(() => {
      this.next = undefined;
      return task();
    });
    this.last = this.next.catch(() => undefined);
    return this.next;
  }
}

export class Barrier {
  private readonly passes = new Batcher<boolean>();
  private readonly lists = new Batcher<void>();
  /** The object to which the next pass may write its nonce. */
  private nonceTarget?: ObjectRef;
  private timeoutFactor = 1;

  constructor(
    private readonly informer: Informer,
    private readonly options: BarrierOptions,
  ) {}

  get needsNoWrite(): boolean {
    return this.options.store.latestVersion !== undefined || this.informer.size <= this.options.listUpTo;
  }

  /** `nonceTarget` is an object that may be given the nonce. Returns false if a write was needed and none succeeded. */
  pass(nonceTarget?: ObjectRef): Promise<boolean> {
    this.nonceTarget ??= nonceTarget;
    return this.passes.join(() => this.withDeadline((signal) => this.catchUp(signal)));
  }

  passByList(): Promise<void> {
    return this.lists.join(() => this.withDeadline((signal) => this.informer.refresh(signal)));
  }

  private async catchUp(signal: AbortSignal): Promise<boolean> {
    const { store } = this.options;
    const { informer, nonceTarget } = this;
    this.nonceTarget = undefined;
    // The embedded store knows the version of its last write, so waiting for that version is enough.
    await informer.waitForVersion(store.latestVersion?.(informer.kind) ?? '0', signal);
    if (store.latestVersion) return true;
    if (this.needsNoWrite) return informer.refresh(signal).then(() => true);

    if (!nonceTarget) return false;
    const written = await this.writeNonce(nonceTarget).catch((error: unknown) => {
      if (isWriteConflict(error) || wasRefused(error)) return undefined;
      throw error;
    });
    if (written) await informer.waitForVersion(written.metadata.resourceVersion, signal);
    return written !== undefined;
  }

  private writeNonce(ref: ObjectRef): Promise<Stored> {
    const { store, runtime } = this.options;
    const { kind } = this.informer;
    // Budgets belong to users, so unmoor writes only their status.
    return OWN_BUDGET_KINDS.includes(kind)
      ? store.patch(kind, ref, { status: { barrier: nonce(runtime) } }, 'status')
      : store.patch(kind, ref, { metadata: { annotations: { [BARRIER_ANNOTATION]: nonce(runtime) } } });
  }

  private async withDeadline<T>(task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { runtime, signal, timeoutMs } = this.options;
    // This avoids AbortSignal.any, which on Node 20 leaks memory for as long as `signal` lives.
    const deadline = new AbortController();
    const abort = (): void => deadline.abort();
    const cancel = runtime.after(timeoutMs * this.timeoutFactor, abort);
    signal.addEventListener('abort', abort);
    if (signal.aborted) abort();
    try {
      const result = await task(deadline.signal);
      this.timeoutFactor = 1;
      return result;
    } catch (error) {
      if (deadline.signal.aborted) {
        // The watch may be dead, or merely slow: start another, and give it longer.
        this.informer.reconnect();
        this.timeoutFactor = Math.min(this.timeoutFactor * 2, MAX_TIMEOUT_FACTOR);
      }
      throw error;
    } finally {
      cancel();
      signal.removeEventListener('abort', abort);
    }
  }
}
