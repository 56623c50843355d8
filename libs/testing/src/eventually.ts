import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Repeats `check` until it neither throws nor returns false, and gives its result. Only `false` repeats: a bare
 * `expect` returns undefined, so a search must end in `?? false`.
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = 30_000, intervalMs }: { timeoutMs?: number; intervalMs?: number } = {},
): Promise<Exclude<T, false>> {
  const deadlineMs = performance.now() + timeoutMs;
  for (let delayMs = 5; ; delayMs = Math.min(delayMs * 1.5, 100)) {
    try {
      const result = await check();
      if (result === false) throw new Error(`still false after ${timeoutMs} ms: ${check.toString()}`);
      return result as Exclude<T, false>;
    } catch (error) {
      if (performance.now() > deadlineMs) throw error;
    }
    await sleep(intervalMs ?? delayMs);
  }
}
