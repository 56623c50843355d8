import type { FilterName, ListQuery } from '#api/unmoor-client';
import { EVICTION, type Kind } from '#api/kind';
import type { ClusterEviction } from '#api/kinds/eviction';
import { placementKeyOf, type Manifest, type Stored } from '#api/object';
import type { Page } from '#api/operations';
import { readBinding } from '#kubefleet/binding';
import type { Binding } from '#kubefleet/kinds';
import type { Store } from '#store/port';
import { resourceOf } from './resource-registry.js';
import type { Checkpoint } from './write-service.js';

const MAX_PAGES_SEARCHED = 200;

/** Only evictions and bindings have filters. */
function fieldsOf(kind: Kind, object: Stored): Partial<Record<FilterName, string>> {
  if (kind !== EVICTION) {
    const { placement, slot } = readBinding(object as Stored<Binding>);
    return { placement, cluster: slot };
  }
  const { spec, status } = object as Stored<ClusterEviction>;
  return { placement: placementKeyOf(spec), cluster: spec.clusterName, phase: status?.phase ?? 'Pending' };
}

/** Filters the store's pages, and joins whole pages for as long as their matches fit in the limit. */
export async function listFiltered<T extends Manifest>(
  store: Store,
  kind: Kind<T>,
  query: ListQuery,
  checkpoint: Checkpoint,
): Promise<Page<T>> {
  const { namespace, selector, limit } = query;
  const names = (resourceOf(kind).filters ?? []).filter((name) => query[name] !== undefined);
  const read = async (next: string | undefined): Promise<Page<T>> => {
    const page = await store.list(kind, { namespace, selector, limit, next });
    await checkpoint();
    const items = page.items.filter((item) => names.every((name) => fieldsOf(kind, item)[name] === query[name]));
    return { ...page, items };
  };

  const found = await read(query.next);
  for (let pages = 1; found.next && found.items.length < (limit ?? 0) && pages < MAX_PAGES_SEARCHED; pages++) {
    const { items, next } = await read(found.next);
    if (found.items.length + items.length > (limit ?? 0)) break;
    found.items.push(...items);
    found.next = next;
  }
  return found;
}
