import { isDeepStrictEqual } from 'node:util';
import { ignoreNotFound } from '#api/errors';
import type { Kind } from '#api/kind';
import { asJson, type Manifest, type ObjectRef, type Stored } from '#api/object';
import type { Store } from '#store/port';

/** Changes this close together share one write of a budget's status. */
export const STATUS_COALESCE_MS = 100;
/** Two replicas that disagree on a status would otherwise overwrite each other as fast as they can. */
const CORRECTION_DELAY_MS = 2000;

/** How long after a budget has changed its status should be written. */
export function statusDelayMs(budget: Stored<Manifest<unknown, { observedGeneration?: number }>> | undefined): number {
  return budget?.status?.observedGeneration === budget?.metadata.generation ? CORRECTION_DELAY_MS : STATUS_COALESCE_MS;
}

/** Writes a budget's status if it differs. An update would often conflict with the barrier's writes, so it patches. */
export async function patchStatus(
  store: Store,
  kind: Kind,
  { name, namespace }: ObjectRef,
  written: { barrier?: string } | undefined,
  status: object,
): Promise<void> {
  const { barrier, ...before } = written ?? {};
  if (isDeepStrictEqual(asJson(before), asJson(status))) return;
  // In a merge patch, null removes a field.
  const fields = Object.entries(status).map(([field, value]: [string, unknown]) => [field, value ?? null] as const);
  await ignoreNotFound(store.patch(kind, { name, namespace }, { status: Object.fromEntries(fields) }, 'status'));
}
