// How both stores name objects, and order the input of `apply`.
import { ApiError } from '#api/errors';
import type { Kind } from '#api/kind';
import { keyOf, type ObjectRef } from '#api/object';
import type { Applied, Document } from '#api/operations';

/** Whether objects of the kind are acted on as soon as they exist, as evictions and drains are. */
export function isRequest(kind: Kind): boolean {
  return kind.hasRun !== undefined;
}

/** As with kubectl, a missing namespace is "default", and a cluster-scoped kind ignores one. */
export function refIn(kind: Kind, { name, namespace }: ObjectRef): ObjectRef {
  return kind.namespaced ? { name, namespace: namespace || 'default' } : { name };
}

export function objectTitleOf(kind: Kind, ref: ObjectRef): string {
  return `${kind.kind} "${keyOf(refIn(kind, ref))}"`;
}

/** Requests come last, so that they see the rest of their input. Refuses an object given twice. */
export function inWritingOrder(documents: readonly Document[]): Document[] {
  const sources = new Map<string, string>();
  for (const { kind, object, source } of documents) {
    if (!object.metadata.name) continue;
    const title = objectTitleOf(kind, object.metadata);
    const first = sources.get(title);
    if (first !== undefined) throw new ApiError('Invalid', `${source}: ${title} is also in ${first}; keep only one`);
    sources.set(title, source);
  }
  return requestsLast(documents);
}

export function requestsLast(documents: readonly Document[]): Document[] {
  return [...documents.filter(({ kind }) => !isRequest(kind)), ...documents.filter(({ kind }) => isRequest(kind))];
}

/** Puts the document's source, such as its file, before the error's message. */
export function withSource({ source }: Document, error: unknown): unknown {
  return error instanceof ApiError ? new ApiError(error.reason, `${source}: ${error.message}`) : error;
}

export function appliedAs(outcome: Applied['outcome'], kind: Kind, ref: ObjectRef): Applied {
  return { kind: kind.kind, ...refIn(kind, ref), outcome };
}
