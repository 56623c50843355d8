import type { Document } from '#api/operations';
import { readDocuments } from '#manifests/read';
import { batchesOf, type Batch } from '../workers/batches.js';
import { resultOf, type TaskResult } from '../workers/task-result.js';

/** A `Kind` holds functions, which cannot leave the thread. The object names its kind anyway. */
export type SentDocument = Omit<Document, 'kind'>;

export function parse({ bytes }: { bytes: Uint8Array }): TaskResult<Batch<SentDocument>[]> {
  return resultOf(() => {
    const documents = readDocuments([{ name: 'request', bytes }]);
    return [...batchesOf(documents.map(({ kind, ...sent }) => sent))];
  });
}
