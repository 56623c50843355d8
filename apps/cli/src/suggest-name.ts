import type { UnmoorClient } from '#api/unmoor-client';
import { ApiError, failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import { keyOf, type ObjectRef } from '#api/object';
import { didYouMean } from '#api/suggest';
import { everyOf } from '#services/listing';
import { kindsOf, resourceOf } from '#services/resource-registry';

/** Returns "; did you mean …?" for a mistyped name, or "" if no name is close or the user may not list the kind. */
export async function suggestName(client: UnmoorClient, kind: Kind, ref: ObjectRef): Promise<string> {
  try {
    const refs = (await everyOf(client, kindsOf(resourceOf(kind)))).map(({ metadata }) => metadata);
    if (refs.some((known) => keyOf(known) === keyOf(ref))) return '';
    const elsewhere = refs.find(({ name }) => name === ref.name);
    return elsewhere ? `; did you mean "${keyOf(elsewhere)}"?` : didYouMean(keyOf(ref), refs.map(keyOf));
  } catch (error) {
    if (failedWith(error, 'Forbidden', 'NotAllowed', 'NotInstalled', 'Unavailable', 'Internal')) return '';
    throw error;
  }
}

export async function notFoundError(client: UnmoorClient, kind: Kind, ref: ObjectRef): Promise<ApiError> {
  return new ApiError('NotFound', `${kind.kind} "${keyOf(ref)}" not found${await suggestName(client, kind, ref)}`);
}
