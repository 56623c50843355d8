import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ApiError, failedWith } from '#api/errors';
import { DRAIN } from '#api/kind';
import type { DrainSpec } from '#api/kinds/drain';
import { plain, type Labels } from '#api/object';
import type { Hub } from '#controllers/desk/hub';
import type { Drain } from './drain.js';

export interface Amendment {
  spec?: DrainSpec;
  /** Undefined removes an annotation. */
  notes?: Record<string, string | undefined>;
}

/** Long enough for a hub to restart. */
const PATIENCE_MS = 60_000;

/** Repeats a request that is safe to repeat, through conflicts and a hub's restart. */
export async function persistently<T>(request: () => Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
  for (const untilMs = performance.now() + patienceMs; ;) {
    try {
      return await request();
    } catch (error) {
      if (!failedWith(error, 'Conflict', 'Unavailable') || performance.now() > untilMs) throw error;
      await sleep(error.reason === 'Conflict' ? Math.random() * 50 : 300);
    }
  }
}

/** A version-checked edit of the drain as it now stands. Fails with `NotFound` if it has been deleted. */
export function amend(
  hub: Hub,
  drain: Drain,
  edit: (current: Drain) => Amendment,
  patienceMs?: number,
): Promise<Drain> {
  const { name, uid } = drain.metadata;
  return persistently(async () => {
    const current = await hub.get(DRAIN, { name });
    if (current?.metadata.uid !== uid) throw new ApiError('NotFound', `drain ${name} has been deleted`);
    const { spec = current.spec, notes } = edit(current);
    const { status, metadata, ...rest } = current;
    const annotations = plain({ ...metadata.annotations, ...notes }) as Labels;
    const isSame = isDeepStrictEqual([plain(spec), annotations], [current.spec, metadata.annotations ?? {}]);
    return isSame ? current : hub.update(DRAIN, plain({ ...rest, metadata: { ...metadata, annotations }, spec }));
  }, patienceMs);
}
