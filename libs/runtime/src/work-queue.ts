import { isWriteConflict, messageOf } from '#api/errors';
import { backoffMs, type Runtime } from './runtime.js';

/**
 * A key is requeued after this long at the latest. Timers do not follow a wall clock that jumps, and no watch event
 * corrects what was concluded from the wrong time.
 */
export const MAX_REQUEUE_MS = 60_000;

export interface Result {
  /** Reconcile the key again after this long, even if nothing changes. Unset or Infinity waits for a change. */
  readonly requeueAfterMs?: number;
}

export interface QueueOptions {
  /** What a key names, such as "placement". It is the key's field in the log. */
  readonly subject: string;
  readonly logFieldsOf?: (key: string) => object;
  readonly concurrency: number;
  readonly runtime: Runtime;
  readonly signal: AbortSignal;
  readonly reconcile: (key: string, failures: number) => Promise<Result>;
}

/** Like client-go's: it holds each key once, and a key that is added while it is being reconciled runs once more. */
export class WorkQueue {
  private readonly ready = new Set<string>();
  private readonly running = new Map<string, Promise<void>>();
  private readonly dirty = new Set<string>();
  private readonly timers = new Map<string, { atMs: number; cancel: () => void }>();
  private readonly failures = new Map<string, number>();
  private dispatchQueued = false;

  constructor(private readonly options: QueueOptions) {
    options.signal.addEventListener('abort', () => {
      for (const { cancel } of this.timers.values()) cancel();
    });
  }

  /** Keys that are running or ready to. */
  get depth(): number {
    return this.ready.size + this.running.size;
  }

  add(key: string): void {
    if (this.running.has(key)) this.dirty.add(key);
    else this.ready.add(key);
    if (this.dispatchQueued) return;
    // Waiting for a microtask lets watch events that arrive together share one reconcile.
    this.dispatchQueued = true;
    queueMicrotask(() => this.dispatch());
  }

  addAfter(key: string, delayMs: number): void {
    const { runtime, signal } = this.options;
    const atMs = runtime.now() + delayMs;
    const pending = this.timers.get(key);
    if (signal.aborted || !Number.isFinite(delayMs) || (pending && pending.atMs <= atMs)) return;
    pending?.cancel();
    const cancel = runtime.after(Math.min(delayMs, MAX_REQUEUE_MS), () => {
      this.timers.delete(key);
      this.add(key);
    });
    this.timers.set(key, { atMs, cancel });
  }

  /** Call it after the signal has aborted. Resolves when every reconcile under way has ended. */
  async stopped(): Promise<void> {
    await Promise.all(this.running.values());
  }

  private dispatch(): void {
    this.dispatchQueued = false;
    for (const key of this.ready) {
      if (this.options.signal.aborted || this.running.size >= this.options.concurrency) return;
      this.ready.delete(key);
      this.timers.get(key)?.cancel();
      this.timers.delete(key);
      // The key is marked as running before its reconcile starts, so that one which adds its own key runs again.
      const run = Promise.resolve().then(() => this.run(key));
      this.running.set(key, run);
    }
  }

  private async run(key: string): Promise<void> {
    const { reconcile, runtime, subject, logFieldsOf, signal } = this.options;
    const failures = this.failures.get(key) ?? 0;
    try {
      const { requeueAfterMs } = await reconcile(key, failures);
      this.failures.delete(key);
      if (requeueAfterMs !== undefined) this.addAfter(key, requeueAfterMs);
    } catch (error) {
      const raced = isWriteConflict(error);
      const fields = { [subject]: key, ...logFieldsOf?.(key) };
      if (!signal.aborted) runtime.log[raced ? 'debug' : 'warn'](fields, `will retry: ${messageOf(error)}`);
      this.failures.set(key, failures + 1);
      // A reconciler that keeps failing may requeue its key through its own writes, which would defeat the backoff.
      if (failures > 1) this.dirty.delete(key);
      this.addAfter(key, backoffMs(runtime, failures, raced ? 5 : 100, raced ? 1000 : 5000));
    }
    this.running.delete(key);
    if (this.dirty.delete(key)) this.ready.add(key);
    this.dispatch();
  }
}
