import { ApiError } from '#api/errors';
import { typeOf } from '#api/kind';
import { isRecord, type ObjectRef } from '#api/object';
import { kindsOf, type Resource } from '#controllers/desk/resources';
import { MIB } from '#store/input/limits';
import { readDocuments } from '#store/input/read';
import type { Document } from '#store/port';
import { readBody } from '../http/body.js';
import type { Call } from '../http/route.js';

/** An API server takes no larger object. */
const MAX_OBJECT_BYTES = 3 * MIB;

export function nameIn({ request }: Call): string {
  return String(request.params.name);
}

/** The one object in a request's body. It may leave out what the URL says: its type, name and namespace. */
export async function objectIn(call: Call, resource: Resource, ref: Partial<ObjectRef>): Promise<Document> {
  const bytes = await readBody(call.request, call.response, MAX_OBJECT_BYTES);
  const [document, ...others] = readDocuments([{ name: 'request', bytes }], (value) => completed(value, resource, ref));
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

function completed(value: unknown, { name: route, kinds, role }: Resource, ref: Partial<ObjectRef>): unknown {
  if (!isRecord(value) || !isRecord(value.metadata ?? {})) return value;
  const metadata = { ...ref, ...(value.metadata as Partial<ObjectRef> | undefined) };
  const generateName = role === 'request' && metadata.name === undefined ? `${route.slice(0, -1)}-` : undefined;
  const kind = (metadata.namespace ? kinds[1] : undefined) ?? kinds[0];
  // The hub alone writes the status of its own kinds.
  const status = role === 'fleet' ? value.status : undefined;
  return { ...typeOf(kind), ...value, metadata: { generateName, ...metadata }, status };
}
