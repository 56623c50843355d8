import type { OnApplicationShutdown } from '@nestjs/common';
import type { History } from '#store/history-port';
import type { Store } from '#store/port';
import { openDatabase } from '#store/sql/database';
import type { ConfigService } from '../config/config.service.js';
import { isKubernetes } from '../config/hub-options.js';
import { OptionalHistory } from './optional-history.js';
import { usersStoreOf } from './users-store.js';

/** Where objects and history are kept: in one SQLite file, or in an API server and a database. */
export class StoreService implements OnApplicationShutdown {
  constructor(
    readonly store: Store,
    readonly history: History & { isOpening?: boolean },
    readonly onApplicationShutdown: () => Promise<void>,
    /** What REST requests use. It has connections of its own, so that no reconciler waits behind a user. */
    readonly usersStore: Store = store,
  ) {}
}

export async function openStore({ options, runtime }: ConfigService): Promise<StoreService> {
  if (isKubernetes(options)) {
    const { kubeconfig, context, inCluster, database = 'unmoor-history.db' } = options;
    const { connectKubernetes } = await import('#store/kubernetes/store');
    const store = await connectKubernetes({ kubeconfig, context, inCluster });
    const history = new OptionalHistory(database, runtime);
    const close = (): Promise<void> => store.close().finally(() => history.close());
    return new StoreService(store, history, close, usersStoreOf(store.withOwnConnections()));
  }
  const database = await openDatabase(options.database ?? 'unmoor.db', { exclusive: true });
  try {
    return new StoreService(await database.store(), database.history, () => database.close());
  } catch (error) {
    await database.close();
    throw error;
  }
}
