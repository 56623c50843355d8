import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '#api/errors';
import { request, sleep } from './http.js';

const MIN_INTERVAL_MS = 700;
const POLL_MS = 5000;
const MAX_AGE_MS = 12_000;

export interface PollResult<T> {
  /** The last value that was fetched. It is kept after an error. */
  value?: T;
  error?: string;
  /** False once the value is too old to act on. */
  isCurrent: boolean;
}

type PollState<T> = Omit<PollResult<T>, 'isCurrent'> & { subject?: string; sentAtMs: number };

/**
 * Polls the path, and also fetches it when `revision` changes, with at most one request in flight. The previous value
 * is returned meanwhile, unless `subject`, which identifies what is being fetched, has changed.
 */
export function usePolling<T>(path: string, revision: unknown, subject = path): PollResult<T> {
  const [state, setState] = useState<PollState<T>>({ sentAtMs: 0 });
  const wake = useRef<() => void>(undefined);
  useEffect(() => wake.current?.(), [revision]);
  useEffect(() => {
    const expiry = setTimeout(() => setState((old) => ({ ...old })), state.sentAtMs + MAX_AGE_MS + 100 - Date.now());
    return () => clearTimeout(expiry);
  }, [state.sentAtMs]);
  useEffect(() => {
    const stop = new AbortController();
    const isStopped = (): boolean => stop.signal.aborted;
    void (async () => {
      while (!isStopped()) {
        const woken = new Promise<void>((resolve) => (wake.current = resolve));
        const sentAtMs = Date.now();
        const result = await request<T>('GET', path).then(
          (value) => ({ value }),
          (error: unknown) => ({ error: messageOf(error) }),
        );
        if (isStopped()) return;
        setState((old) => ({ value: old.subject === subject ? old.value : undefined, ...result, subject, sentAtMs }));
        await Promise.all([sleep(MIN_INTERVAL_MS), document.hidden ? woken : Promise.race([woken, sleep(POLL_MS)])]);
      }
    })();
    return () => stop.abort();
  }, [path]);
  if (state.subject !== subject) return { isCurrent: false };
  return { value: state.value, error: state.error, isCurrent: Date.now() - state.sentAtMs < MAX_AGE_MS };
}
