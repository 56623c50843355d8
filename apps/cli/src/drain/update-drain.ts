import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { UnmoorClient } from '#api/unmoor-client';
import { ApiError, failedWith } from '#api/errors';
import { DRAIN } from '#api/kind';
import type { DrainSpec } from '#api/kinds/drain';
import { asJson, type Labels } from '#api/object';
import type { Drain } from './stored-drain.js';

export interface DrainPatch {
  spec?: DrainSpec;
  /** These are merged into the drain's annotations. A value of undefined removes one. */
  annotations?: Record<string, string | undefined>;
}

/** Long enough for the server to restart. */
const RETRY_TIMEOUT_MS = 60_000;

/** Retries an idempotent request after a conflict, or while the server is unavailable, until the timeout. */
export async function withRetries<T>(request: () => Promise<T>, timeoutMs = RETRY_TIMEOUT_MS): Promise<T> {
  for (const untilMs = performance.now() + timeoutMs; ;) {
    try {
      return await request();
    } catch (error) {
      if (!failedWith(error, 'Conflict', 'Unavailable') || performance.now() > untilMs) throw error;
      await sleep(error.reason === 'Conflict' ? Math.random() * 50 : 300);
    }
  }
}

/** Reads the drain, applies `edit` and writes it back, retrying on conflict. Throws `NotFound` if it was deleted. */
export function updateDrain(
  client: UnmoorClient,
  drain: Drain,
  edit: (current: Drain) => DrainPatch,
  timeoutMs?: number,
): Promise<Drain> {
  const { name, uid } = drain.metadata;
  return withRetries(async () => {
    const current = await client.get(DRAIN, { name });
    if (current?.metadata.uid !== uid) throw new ApiError('NotFound', `drain ${name} has been deleted`);
    const { spec = current.spec, annotations } = edit(current);
    const { status, metadata, ...rest } = current;
    const merged = asJson({ ...metadata.annotations, ...annotations }) as Labels;
    const isSame = isDeepStrictEqual([asJson(spec), merged], [current.spec, metadata.annotations ?? {}]);
    if (isSame) return current;
    return client.update(DRAIN, asJson({ ...rest, metadata: { ...metadata, annotations: merged }, spec }));
  }, timeoutMs);
}
