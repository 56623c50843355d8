// The watch of @kubernetes/client-node has no timeout, and swallows what its callback throws.
import type { IncomingMessage } from 'node:http';
import { ApiError, messageOf } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Manifest } from '#api/object';
import type { Change } from '#api/operations';
import type { Client } from './client.js';
import { statusError } from './failures.js';
import { LineSplitter } from './line-splitter.js';
import { collectionPath, fromResponseBody } from './resources.js';

export interface WatchTimeouts {
  /** The API server ends each watch after this long. A quiet watch has no other sign of life. */
  watchSeconds: number;
  /** How much longer we wait for that end. */
  watchGraceMs: number;
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: { code?: number; metadata: { resourceVersion: string } };
}

export async function* changesOf<T extends Manifest>(
  client: Client,
  kind: Kind<T>,
  since: string,
  { watchSeconds, watchGraceMs }: WatchTimeouts,
  signal: AbortSignal,
): AsyncGenerator<Change<T>> {
  const query = `watch=true&allowWatchBookmarks=true&timeoutSeconds=${watchSeconds}`;
  const path = `${collectionPath(kind)}?${query}&resourceVersion=${encodeURIComponent(since)}`;
  let silence: NodeJS.Timeout | undefined;
  try {
    const stream: IncomingMessage = await client.stream({ method: 'GET', path, kind, signal });
    silence = setTimeout(() => stream.destroy(new Error('it went silent')), watchSeconds * 1000 + watchGraceMs);
    const splitter = new LineSplitter();
    for await (const chunk of stream) {
      silence.refresh();
      for (const line of splitter.push(chunk as Buffer)) {
        if (signal.aborted) return;
        const { type, object } = JSON.parse(line) as WatchEvent;
        if (type === 'ERROR') throw statusError(client.server, object.code ?? 500, object, kind);
        if (type === 'BOOKMARK') yield { type: 'Bookmark', version: object.metadata.resourceVersion };
        else yield { type: type === 'DELETED' ? 'Gone' : 'Put', object: fromResponseBody(kind, object) };
      }
    }
  } catch (error) {
    if (signal.aborted || client.isClosed) return;
    if (error instanceof ApiError) throw error;
    throw new ApiError('Unavailable', `the watch of ${kind.plural} at ${client.server} broke: ${messageOf(error)}`);
  } finally {
    clearTimeout(silence);
  }
}
