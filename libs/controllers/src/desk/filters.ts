import type { Kind } from '#api/kind';
import type { ClusterEviction } from '#api/kinds/eviction';
import { keyOf, labelOf, placementKeyOf, type Manifest } from '#api/object';
import { PLACEMENT_LABEL, type Binding } from '#fleet/kinds';
import type { Page, Store } from '#store/port';
import type { ListQuery } from './hub.js';
import { resourceOf, type FilterName } from './resources.js';

const MAX_PAGES_SEARCHED = 200;

type Filterable = Manifest<Partial<ClusterEviction['spec'] & Binding['spec']>, { phase?: string }>;

const FIELDS: Record<FilterName, (object: Filterable) => string | undefined> = {
  placement: ({ metadata, spec: { placementName, placementNamespace } }) =>
    placementName === undefined
      ? keyOf({ name: labelOf(metadata.labels, PLACEMENT_LABEL) ?? '', namespace: metadata.namespace })
      : placementKeyOf({ placementName, placementNamespace }),
  cluster: ({ spec }) => spec.clusterName ?? spec.targetCluster,
  phase: ({ status }) => status?.phase ?? 'Pending',
};

/** Gathers whole pages of the store for as long as their matches fit in the limit. */
export async function listFiltered<T extends Manifest>(
  store: Store,
  kind: Kind<T>,
  query: ListQuery,
): Promise<Page<T>> {
  const { namespace, selector, limit } = query;
  const names = (resourceOf(kind).filters ?? []).filter((name) => query[name] !== undefined);
  const read = async (next: string | undefined): Promise<Page<T>> => {
    const page = await store.list(kind, { namespace, selector, limit, next });
    const items = page.items.filter((item) => names.every((name) => FIELDS[name](item as Filterable) === query[name]));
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
