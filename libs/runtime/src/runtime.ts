import { ApiError } from '#api/errors';

export interface Log {
  debug(fields: object, message: string): void;
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
}

/** The clock, the random numbers and the log. They are injected, so that the simulator can replay a run. */
export interface Runtime {
  /** Wall-clock milliseconds. May jump. */
  now(): number;
  /** Calls `task` after the delay, unless the returned function is called first. */
  after(delayMs: number, task: () => void): () => void;
  /** In [0, 1). */
  random(): number;
  readonly log: Log;
}

// Node fires a timer with a longer delay at once. A caller that is woken early finds nothing due, and waits again.
const MAX_DELAY_MS = 2 ** 31 - 1;

export function realRuntime(log: Log): Runtime {
  return {
    now: () => Date.now(),
    after: (delayMs, task) => {
      const timer = setTimeout(task, Math.min(Math.max(0, delayMs), MAX_DELAY_MS));
      return () => clearTimeout(timer);
    },
    random: () => Math.random(),
    log,
  };
}

/** Resolves after the delay, or at once on abort. */
export function sleep(runtime: Runtime, delayMs: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = runtime.after(delayMs, wake);
    signal.addEventListener('abort', wake);
  });
}

/** Rejects if the task takes too long, but does not cancel it. */
export async function within<T>(runtime: Runtime, limitMs: number, who: string, task: Promise<T>): Promise<T> {
  let cancel: (() => void) | undefined;
  const late = new Promise<never>((_, reject) => {
    cancel = runtime.after(limitMs, () =>
      reject(new ApiError('Unavailable', `${who} did not answer within ${limitMs / 1000}s`)),
    );
  });
  return Promise.race([task, late]).finally(cancel);
}

/** Like Promise.all, but lets every task settle, so that nothing is still in flight when the first error is thrown. */
export async function allOf(tasks: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(tasks)) if (result.status === 'rejected') throw result.reason;
}

/** Never negative: a clock that was set back must not make something look recent. */
export function elapsedMs(thenMs: number, nowMs: number): number {
  return Math.abs(nowMs - thenMs);
}

/** Doubles with each failure up to a limit, with jitter so that two replicas do not keep colliding. */
export function backoffMs(runtime: Runtime, failures: number, firstMs: number, limitMs: number): number {
  return Math.min(firstMs * 2 ** Math.min(failures, 20), limitMs) * (0.5 + runtime.random() / 2);
}

/** Unique enough for a nonce or a name's suffix. */
export function nonce(runtime: Runtime): string {
  return Math.floor(runtime.random() * 36 ** 10).toString(36);
}
