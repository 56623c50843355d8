import type { UnmoorClient } from '#api/unmoor-client';
import { ApiError, failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Manifest, Stored } from '#api/object';
import type { Change } from '#api/operations';
import { sleep, type Runtime } from '#runtime/runtime';

/** The time between polls, and the pause before a watch resumes. */
const POLL_MS = 300;
/** These take about a minute at POLL_MS, which is long enough for unmoor to restart. */
const MAX_FAILURES = 200;

export interface FollowOptions<T extends Manifest> {
  isDone: (object: Stored<T>) => boolean;
  onChange?: (object: Stored<T>) => void;
  /** Called when the server stops answering and retries begin. */
  onOutage?: (error: ApiError) => void;
  runtime: Runtime;
  signal: AbortSignal;
}

/** Resolves to the object once it is done, or as last seen on abort. It falls back to polling if it cannot watch. */
export async function follow<T extends Manifest>(
  client: Pick<UnmoorClient, 'get' | 'watch'>,
  kind: Kind<T>,
  object: Stored<T>,
  { isDone, onChange, onOutage, runtime, signal }: FollowOptions<T>,
): Promise<Stored<T>> {
  const { name, namespace, uid } = object.metadata;
  const ended = new AbortController();
  const active = AbortSignal.any([signal, ended.signal]);
  const isOver = (): boolean => active.aborted;
  let latest = object;
  const observe = (seen: Stored<T> | undefined, gone: boolean): void => {
    if (isOver()) return;
    if (seen?.metadata.uid === uid && seen.metadata.resourceVersion !== latest.metadata.resourceVersion) {
      latest = seen;
      onChange?.(seen);
    }
    if (gone || isDone(latest)) ended.abort();
  };

  observe(object, false);
  for (let failures = 0; !isOver();) {
    try {
      await client.watch(
        kind,
        latest.metadata.resourceVersion,
        (change) => {
          if (change.type !== 'Bookmark' && change.object.metadata.uid === uid)
            observe(change.object, change.type === 'Gone');
        },
        active,
      );
    } catch (error) {
      if (!failedWith(error, 'Expired', 'Forbidden', 'Unavailable')) throw error;
    }
    await sleep(runtime, POLL_MS, active);
    if (isOver()) break;
    try {
      const current = await client.get(kind, { name, namespace });
      observe(current, current?.metadata.uid !== uid);
      failures = 0;
    } catch (error) {
      if (!failedWith(error, 'Unavailable') || ++failures > MAX_FAILURES) throw error;
      if (failures === 1) onOutage?.(error);
    }
  }
  if (isDone(latest) || signal.aborted) return latest;
  throw new ApiError('NotFound', `${kind.kind} "${name}" was deleted before it finished`);
}

/** Watches until abort, resuming each stream that ends. Rejects as `watch` does. */
export async function keepWatching(
  client: Pick<UnmoorClient, 'watch'>,
  kind: Kind,
  since: string,
  onChange: (change: Change<Manifest>) => void,
  { runtime, signal }: Pick<FollowOptions<Manifest>, 'runtime' | 'signal'>,
): Promise<void> {
  let version = since;
  const observe = (change: Change<Manifest>): void => {
    version = change.type === 'Bookmark' ? change.version : change.object.metadata.resourceVersion;
    onChange(change);
  };
  while (!signal.aborted) {
    await client.watch(kind, version, observe, signal);
    await sleep(runtime, POLL_MS, signal);
  }
}
