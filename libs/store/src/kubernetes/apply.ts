import { ApiError, failedWith } from '#api/errors';
import { editionOf, type Manifest, type Stored } from '#api/object';
import type { Applied, Document } from '#api/operations';
import { countOf } from '#api/words';
import { appliedAs, inWritingOrder, isRequest, withSource } from '../documents.js';
import type { Store } from '../port.js';
import type { Call, Client } from './client.js';
import { collectionPath, fromResponseBody, objectPath, STRICT, toRequestBody } from './resources.js';

const CONCURRENCY = 16;
const MAX_ATTEMPTS = 5;
const ALREADY_RUN = 'its status says it has already run, and creating it would evict again; remove the status to do so';

function withCurrentMetadata(current: Stored, wanted: Manifest): Manifest {
  const { uid, resourceVersion, finalizers = [], ownerReferences } = current.metadata;
  const metadata = {
    ...wanted.metadata,
    uid,
    resourceVersion,
    finalizers: [...new Set([...finalizers, ...(wanted.metadata.finalizers ?? [])])],
    ownerReferences: wanted.metadata.ownerReferences ?? ownerReferences,
  };
  return { ...wanted, metadata };
}

async function write(store: Store, client: Client, document: Document, query: string): Promise<Applied> {
  const { kind } = document;
  const wanted = toRequestBody(kind, document.object);
  if (kind.hasRun?.(document.object)) return { ...appliedAs('skipped', kind, wanted.metadata), note: ALREADY_RUN };
  for (let attempt = 1; ; attempt++) {
    const current = wanted.metadata.name ? await store.get(kind, wanted.metadata) : undefined;
    if ((document.admittedOver ?? editionOf(current)) !== editionOf(current)) {
      throw new ApiError('Conflict', 'someone else changed it just now');
    }
    try {
      const call: Call = current
        ? { method: 'PUT', path: objectPath(kind, current.metadata), body: withCurrentMetadata(current, wanted) }
        : { method: 'POST', path: collectionPath(kind, wanted.metadata.namespace), body: wanted };
      const { metadata } = fromResponseBody(kind, await client.json({ ...call, path: call.path + query, kind }));
      const same = metadata.resourceVersion === current?.metadata.resourceVersion;
      return appliedAs(!current ? 'created' : same ? 'unchanged' : 'configured', kind, metadata);
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !failedWith(error, 'Conflict', 'AlreadyExists')) throw error;
    }
  }
}

/** Starts no more tasks after one fails, and throws the error of the earliest document that failed. */
async function forEachConcurrently(
  documents: Document[],
  task: (document: Document) => Promise<unknown>,
): Promise<void> {
  const queue = documents.entries();
  let failure: { index: number; error: unknown } | undefined;
  const work = async (): Promise<void> => {
    for (const [index, document] of queue) {
      if (failure) return;
      await task(document).catch((error: unknown) => {
        if (!failure || index < failure.index) failure = { index, error: withSource(document, error) };
      });
    }
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, work));
  if (failure) throw failure.error;
}

/** The API server has no transactions, so every document passes a dry run before any is written. */
export async function apply(store: Store, client: Client, documents: readonly Document[]): Promise<Applied[]> {
  const ordered = inWritingOrder(documents);
  await forEachConcurrently(ordered, (document) => write(store, client, document, `${STRICT}&dryRun=All`));
  const outcomes = new Map<Document, Applied>();
  try {
    for (const requests of [false, true]) {
      const some = ordered.filter(({ kind }) => isRequest(kind) === requests);
      await forEachConcurrently(some, async (document) =>
        outcomes.set(document, await write(store, client, document, STRICT)),
      );
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const progress = `${outcomes.size} of ${countOf(ordered.length, 'object')} had been applied; apply again to finish`;
    throw new ApiError(error.reason, `${error.message} (${progress})`);
  }
  return ordered.flatMap((document) => outcomes.get(document) ?? []);
}
