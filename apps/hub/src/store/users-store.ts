import { Semaphore } from '#store/kubernetes/semaphore';
import { SharedWatches } from '#store/kubernetes/shared-watches';
import type { KubernetesStore } from '#store/kubernetes/store';
import type { Store } from '#store/port';

/** Each page is parsed in one go, so few may arrive together. It also leaves connections free for users' writes. */
const MAX_LISTS_AT_ONCE = 4;
const MAX_LISTS_WAITING = 10_000;

/** The API server as REST requests reach it: with few lists at once, and one watch for each kind however many follow it. */
export function usersStoreOf(store: KubernetesStore): Store {
  const lists = new Semaphore(MAX_LISTS_AT_ONCE, MAX_LISTS_WAITING);
  const watches = new SharedWatches(store);
  return {
    mode: store.mode,
    list: (kind, options) => lists.run(() => store.list(kind, options)),
    watch: watches.watch.bind(watches),
    get: store.get.bind(store),
    create: store.create.bind(store),
    update: store.update.bind(store),
    updateStatus: store.updateStatus.bind(store),
    patch: store.patch.bind(store),
    delete: store.delete.bind(store),
    apply: store.apply.bind(store),
    close: store.close.bind(store),
  };
}
