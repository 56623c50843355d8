// How objects are addressed, sent and received.
import { ApiError } from '#api/errors';
import { typeOf, type Kind } from '#api/kind';
import type { Manifest, ObjectRef, Stored } from '#api/object';
import { refIn, objectTitleOf } from '../documents.js';

/** Without this, the API server silently drops a field that the CRD does not know. */
export const STRICT = '?fieldValidation=Strict';

function segment(text: string): string {
  return encodeURIComponent(text.replace(/[^ -~]/g, '?'));
}

export function collectionPath(kind: Kind, namespace?: string): string {
  const root = kind.apiVersion.includes('/') ? '/apis' : '/api';
  const scope = kind.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `${root}/${kind.apiVersion}${scope}/${kind.plural}`;
}

export function objectPath(kind: Kind, ref: ObjectRef, part?: 'status'): string {
  const { name, namespace } = refIn(kind, ref);
  // Such a name would address something else: with an empty one, DELETE removes every object of the kind.
  if (!name || [name, namespace ?? 'none'].some((text) => /^\.{1,2}$|[/%]/.test(text))) {
    throw new ApiError('NotFound', `${objectTitleOf(kind, ref)} not found`);
  }
  return `${collectionPath(kind, namespace)}/${segment(name)}${part ? `/${part}` : ''}`;
}

/** The object without its status and the metadata that the API server sets. */
export function toRequestBody(kind: Kind, { status, ...object }: Manifest): Manifest {
  const { generateName, labels, annotations, finalizers, ownerReferences } = object.metadata;
  const metadata = { ...refIn(kind, object.metadata), generateName, labels, annotations, finalizers, ownerReferences };
  return { ...object, ...typeOf(kind), metadata };
}

/** Items of a list may lack their type, and managedFields can double an object's size. */
export function fromResponseBody<T extends Manifest>(kind: Kind<T>, body: unknown): Stored<T> {
  const object = body as Stored<T>;
  const { managedFields, ...metadata } = object.metadata as Stored['metadata'] & { managedFields?: unknown };
  return { ...typeOf(kind), ...object, metadata };
}
