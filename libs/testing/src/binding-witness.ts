// Watches objects as an outsider would, sharing no code with the hub but the store's client.
import { setTimeout as sleep } from 'node:timers/promises';
import { failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import { keyOf } from '#api/object';
import type { Page } from '#api/operations';
import { pagesOf, type Store } from '#store/port';

/** Calls `onChange` with every object as it stands after each change. `stop` rethrows what that threw. */
export async function witness(
  store: Pick<Store, 'list' | 'watch'>,
  kind: Kind,
  onChange: (all: Map<string, any>, now: any, before: any) => void,
) {
  const everything = async () => {
    const pages: Page<any>[] = [];
    for await (const page of pagesOf(store, kind)) pages.push(page);
    return { items: pages.flatMap(({ items }) => items), version: pages[0]!.version };
  };
  const { items, version } = await everything();
  const all = new Map<string, any>(items.map((item) => [keyOf(item.metadata), item]));
  const stopping = new AbortController();
  let since = version;
  const receive = (change) => {
    since = change.version ?? change.object.metadata.resourceVersion;
    if (!change.object) return;
    const key = keyOf(change.object.metadata);
    const before = all.get(key);
    if (change.type === 'Gone') all.delete(key);
    else all.set(key, change.object);
    onChange(all, all.get(key), before);
  };
  /** After a gap the order is lost, so what began to go is taken last. */
  const catchUp = async () => {
    const page = await everything();
    const listed = new Set(page.items.map(({ metadata }) => keyOf(metadata)));
    const isGoing = ({ metadata }) => Number(metadata.deletionTimestamp !== undefined);
    for (const object of page.items.sort((a, b) => isGoing(a) - isGoing(b))) receive({ type: 'Put', object });
    for (const [key, object] of all) if (!listed.has(key)) receive({ type: 'Gone', object });
    since = page.version;
  };
  const watching = (async () => {
    for (let broken = false; !stopping.signal.aborted;) {
      try {
        await (broken ? catchUp() : store.watch(kind, since, receive, stopping.signal));
        broken = false;
      } catch (error) {
        if (!failedWith(error, 'Expired', 'Unavailable', 'Forbidden', 'NotInstalled')) throw error;
        broken = await sleep(20, true);
      }
    }
  })();
  watching.catch(() => undefined);
  return { all, stop: () => (stopping.abort(), watching) };
}
