// A granted delete or cordon has the object's resourceVersion as its precondition. A replica that has frozen could
// still send that write long after another has withdrawn the grant. To fence the grant is to change the object's
// resourceVersion, by setting an annotation, so that the API server refuses the late write.
import { ignoreErrors } from '#api/errors';
import { GROUP, type Kind } from '#api/kind';
import type { Claim } from '#api/kinds/eviction';
import type { Manifest, Stored } from '#api/object';
import type { Store } from '#store/port';

const FENCE_ANNOTATION = `${GROUP}/fence`;

/** Once this resolves, no write against the claimed version can succeed. One may have succeeded already. */
export async function fence(store: Store, kind: Kind, claim: Claim, namespace?: string): Promise<void> {
  await ignoreErrors(fenceExactly(store, kind, claim, namespace), 'Conflict', 'NotFound');
}

/** As `fence`, but fails with `Conflict` or `NotFound` unless the object was still at that version. */
export function fenceExactly<T extends Manifest>(
  store: Store,
  kind: Kind<T>,
  { name, resourceVersion }: Omit<Claim, 'uid'>,
  namespace?: string,
): Promise<Stored<T>> {
  // An object cannot already hold its own version, so the patch is never a no-op, which would keep the version.
  const metadata = { resourceVersion, annotations: { [FENCE_ANNOTATION]: resourceVersion } };
  return store.patch(kind, { name, namespace }, { metadata });
}
