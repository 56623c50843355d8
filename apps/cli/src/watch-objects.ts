import type { UnmoorClient, ListQuery } from '#api/unmoor-client';
import { failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import { keyOf, type Manifest, type Stored } from '#api/object';
import type { Change } from '#api/operations';
import { selects } from '#api/selector';
import { keepWatching } from '#services/follow';
import { resourceOf } from '#services/resource-registry';
import { pagesOf } from '#store/port';
import { RUNTIME } from './cli-runtime.js';
import { abortOnInterrupt } from './interrupt.js';
import type { Printer } from './output/object-printer.js';
import { note } from './output/print.js';
import { notFoundError } from './suggest-name.js';

type Query = ListQuery & { name?: string };

/** Implements `get --watch`: prints the current objects, and then each change, until Ctrl-C. */
export async function watchObjects(
  client: UnmoorClient,
  kinds: readonly Kind[],
  query: Query,
  print: Printer,
): Promise<void> {
  const failed = new AbortController();
  const signal = AbortSignal.any([abortOnInterrupt(), failed.signal]);
  const inScope = kinds.filter((kind) => kind.namespaced || !query.namespace || kinds.length === 1);
  const watches = inScope.map(async (kind, index) => {
    while (!signal.aborted) {
      try {
        await listAndWatch(client, kind, query, print, signal);
      } catch (error) {
        if (index > 0 && failedWith(error, 'NotInstalled', 'Forbidden')) return;
        if (!failedWith(error, 'Expired')) throw error;
      }
    }
  });
  await Promise.all(watches).finally(() => failed.abort());
}

async function listAndWatch(
  client: UnmoorClient,
  kind: Kind,
  { name, ...query }: Query,
  print: Printer,
  signal: AbortSignal,
): Promise<void> {
  const wanted = ({ metadata }: Stored): boolean =>
    (name === undefined || metadata.name === name) &&
    (query.namespace === undefined || metadata.namespace === query.namespace) &&
    selects(query.selector ?? {}, metadata.labels);
  let since: string | undefined;
  let isFound = false;
  for await (const { items, version } of pagesOf(client, kind, query)) {
    since ??= version;
    isFound ||= items.some(wanted);
    print(items.filter(wanted));
  }
  if (name !== undefined && !isFound)
    note(`Watching, though ${(await notFoundError(client, kind, { name, namespace: query.namespace })).message}`);

  // A watch event has no assessment, so the object is fetched again. At most one fetch is queued for each object.
  const stale = new Set<string>();
  let printing = Promise.resolve();
  const reread = (object: Stored, gone: boolean): void => {
    const key = keyOf(object.metadata);
    if (stale.has(key)) return;
    stale.add(key);
    printing = printing.then(async () => {
      stale.delete(key);
      const current = await client.get(kind, object.metadata, query).catch(() => (gone ? undefined : object));
      print([current ?? object], !current);
    });
  };
  const rereads = query.assess && resourceOf(kind).assessed;
  const onChange = (change: Change<Manifest>): void => {
    if (change.type === 'Bookmark' || !wanted(change.object)) return;
    if (rereads) reread(change.object, change.type === 'Gone');
    else print([change.object], change.type === 'Gone');
  };
  await keepWatching(client, kind, since ?? '', onChange, { runtime: RUNTIME, signal });
}
