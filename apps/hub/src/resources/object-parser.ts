import { ApiError } from '#api/errors';
import { typeOf } from '#api/kind';
import { isRecord, type ObjectRef } from '#api/object';
import type { Document } from '#api/operations';
import { MIB } from '#manifests/limits';
import { readDocuments } from '#manifests/read';
import { kindsOf, type Resource } from '#services/resource-registry';

/** An API server takes no larger object. */
export const MAX_OBJECT_BYTES = 3 * MIB;
/** A body up to this size takes less time to validate than a thread takes to start. */
export const MAX_INLINE_BYTES = 64 * 1024;

/** Validates the one object in a request's body. It may leave out what the URL says: its type, name and namespace. */
export function parseObject(bytes: Uint8Array, resource: Resource, ref: Partial<ObjectRef>): Document {
  const [document, ...others] = readDocuments([{ name: 'request', bytes }], (value) =>
    withDefaults(value, resource, ref),
  );
  if (!document || others.length > 0) throw new ApiError('Invalid', 'send one object here, or several to apply');
  const { kind, object } = document;
  if (!resource.kinds.includes(kind)) {
    const kinds = kindsOf(resource).map((known) => known.kind);
    throw new ApiError('Invalid', `kind must be ${kinds.join(' or ')} on this route, not ${kind.kind}`);
  }
  for (const field of ['name', 'namespace'] as const) {
    if (ref[field] === undefined || ref[field] === object.metadata[field]) continue;
    throw new ApiError('Invalid', `metadata.${field} is not the URL's "${ref[field]}"; make them the same`);
  }
  return document;
}

function withDefaults(value: unknown, { name: route, kinds, role }: Resource, ref: Partial<ObjectRef>): unknown {
  if (!isRecord(value) || !isRecord(value.metadata ?? {})) return value;
  const metadata = { ...ref, ...(value.metadata as Partial<ObjectRef> | undefined) };
  const generateName = role === 'request' && metadata.name === undefined ? `${route.slice(0, -1)}-` : undefined;
  const kind = (metadata.namespace ? kinds[1] : undefined) ?? kinds[0];
  // Only the reconcilers write the status of unmoor's own kinds.
  const status = role === 'fleet' ? value.status : undefined;
  return { ...typeOf(kind), ...value, metadata: { generateName, ...metadata }, status };
}
