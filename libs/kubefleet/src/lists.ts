import { messageOf, ignoreErrors } from '#api/errors';
import type { ObjectRef, Stored } from '#api/object';
import { LABEL_VALUE } from '#api/schema/formats';
import { clip } from '#api/words';
import { listAll, type Store } from '#store/port';
import { kindsIn, PLACEMENT_LABEL, WORK, type Binding } from './kinds.js';
import { memberNamespaceOf, readWork, WORKS_OF_BINDINGS, type WorkList } from './work.js';

/**
 * The Works of one member's bindings. Works hold whole manifests and a fleet has very many, so only their metadata is
 * listed and they are never watched. A hub with no such kind has none.
 */
export async function listWorks(store: Pick<Store, 'list'>, cluster: string): Promise<WorkList> {
  const options = { namespace: memberNamespaceOf(cluster), selector: WORKS_OF_BINDINGS, metadataOnly: true };
  try {
    return { works: (await ignoreErrors(listAll(store, WORK, options), 'NotInstalled'))?.map(readWork) ?? [] };
  } catch (error) {
    return { problem: clip(messageOf(error), 1000) };
  }
}

/** One placement's bindings, read from the store and not from a cache. */
export async function listBindings(
  store: Pick<Store, 'list'>,
  { name, namespace }: ObjectRef,
): Promise<Stored<Binding>[]> {
  // A name that is too long for a label's value can have no bindings.
  if (name.length > LABEL_VALUE.maxLength) return [];
  return listAll(store, kindsIn(namespace).binding, {
    namespace,
    selector: { matchLabels: { [PLACEMENT_LABEL]: name } },
  });
}
