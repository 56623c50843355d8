import { unless } from '#api/errors';
import { BUDGET, GROUP, MEMBER_BUDGET, NAMESPACED_BUDGET, POD_BUDGET, type Kind } from '#api/kind';
import type { Claim } from '#api/kinds/eviction';
import type { ObjectRef, Stored } from '#api/object';
import type { Store } from '#store/port';
import { nonce, type Runtime } from '../runtime.js';

const BARRIER_ANNOTATION = `${GROUP}/barrier`;
const FENCE_ANNOTATION = `${GROUP}/fence`;

/** Changes an object's version and nothing that matters. */
export function touch(store: Store, runtime: Runtime, kind: Kind, ref: ObjectRef): Promise<Stored> {
  // Budgets belong to users, so only their status is ours to write.
  return [BUDGET, NAMESPACED_BUDGET, MEMBER_BUDGET, POD_BUDGET].some((budget) => budget === kind)
    ? store.patch(kind, ref, { status: { barrier: nonce(runtime) } }, 'status')
    : store.patch(kind, ref, { metadata: { annotations: { [BARRIER_ANNOTATION]: nonce(runtime) } } });
}

/** Once this resolves, no write made against the claimed version can land. One may have landed before. */
export async function fence(
  store: Store,
  kind: Kind,
  { name, resourceVersion }: Claim,
  namespace?: string,
): Promise<void> {
  // An object cannot already carry its own version, so this is never a write that changes nothing.
  const metadata = { resourceVersion, annotations: { [FENCE_ANNOTATION]: resourceVersion } };
  await unless(store.patch(kind, { name, namespace }, { metadata }), 'Conflict', 'NotFound');
}
