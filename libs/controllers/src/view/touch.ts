import { unless } from '#api/errors';
import { BUDGET, GROUP, MEMBER_BUDGET, NAMESPACED_BUDGET, POD_BUDGET, type Kind } from '#api/kind';
import type { Claim } from '#api/kinds/eviction';
import type { Manifest, ObjectRef, Stored } from '#api/object';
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
export async function fence(store: Store, kind: Kind, claim: Claim, namespace?: string): Promise<void> {
  await unless(fenceExactly(store, kind, claim, namespace), 'Conflict', 'NotFound');
}

/** As `fence`, but fails with `Conflict` or `NotFound` unless the object was still at that version. */
export function fenceExactly<T extends Manifest>(
  store: Store,
  kind: Kind<T>,
  { name, resourceVersion }: Omit<Claim, 'uid'>,
  namespace?: string,
): Promise<Stored<T>> {
  // An object cannot already carry its own version, so this is never a write that changes nothing.
  const metadata = { resourceVersion, annotations: { [FENCE_ANNOTATION]: resourceVersion } };
  return store.patch(kind, { name, namespace }, { metadata });
}
