// Watches objects as an outsider would, sharing no code with the hub but the store's client.
import type { Kind } from '#api/kind';
import { keyOf } from '#api/object';
import type { Store } from '#store/port';

/** Calls `onChange` with every object as it stands after each change. `stop` rethrows what that threw. */
export async function witness(
  store: Store,
  kind: Kind,
  onChange: (all: Map<string, any>, now: any, before: any) => void,
) {
  const { items, version } = await store.list(kind);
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
  const watching = (async () => {
    while (!stopping.signal.aborted) await store.watch(kind, since, receive, stopping.signal);
  })();
  watching.catch(() => undefined);
  return { all, stop: () => (stopping.abort(), watching) };
}
