import { isFinished } from '#api/codes';
import { unless } from '#api/errors';
import { EVICTION } from '#api/kind';
import type { Context, Controller } from '../context.js';
import { WorkQueue } from '../work-queue.js';

/** Whoever waits for the result by polling gets this long to read it, even at a TTL of 0. */
const LEAST_TTL_MS = 1000;

/** Deletes finished evictions whose `ttlSecondsAfterFinished` has passed. */
export function expireEvictions({ store, view, runtime, signal }: Context): Controller {
  const work = async (name: string): Promise<number | undefined> => {
    const eviction = view.evictions.get(name);
    const ttlSeconds = eviction?.spec.ttlSecondsAfterFinished;
    if (!eviction || ttlSeconds === undefined || !isFinished(eviction)) return undefined;
    const finishedMs = Date.parse(eviction.status?.decidedAt ?? eviction.metadata.creationTimestamp);
    const dueMs = finishedMs + Math.max(ttlSeconds * 1000, LEAST_TTL_MS);
    if (dueMs > runtime.now()) return dueMs;
    await unless(store.delete(EVICTION, { name }, { uid: eviction.metadata.uid }), 'NotFound', 'Conflict');
    return undefined;
  };
  const queue = new WorkQueue({ subject: 'eviction', concurrency: 4, runtime, signal, work });
  view.on('set', signal, (kind, { name }) => {
    if (kind === EVICTION) queue.add(name);
  });
  for (const { metadata } of view.evictions.values()) queue.add(metadata.name);
  return queue;
}
