import type { Runtime } from '#controllers/runtime';
import type { History } from '#store/history-port';
import type { Store } from '#store/port';
import { openDatabase } from '#store/sql/database';
import type { Authenticator } from './access/authenticate.js';
import { kubernetesAuthenticator } from './access/kubernetes.js';
import { tokenFileAuthenticator } from './access/token-file.js';
import { OptionalHistory } from './optional-history.js';
import { isKubernetes, isLoopback, type HubOptions } from './options.js';

/** All that differs between the two modes. */
export interface Backend {
  store: Store;
  history: History & { isOpening?: boolean };
  /** Absent where callers are not asked who they are. */
  authenticator?: Authenticator;
  close(): Promise<void>;
}

export function openBackend(options: HubOptions, runtime: Runtime): Promise<Backend> {
  return isKubernetes(options) ? openKubernetes(options, runtime) : openEmbedded(options);
}

async function openEmbedded({ database: location = 'unmoor.db', tokenFile }: HubOptions): Promise<Backend> {
  const authenticator = tokenFile === undefined ? undefined : await tokenFileAuthenticator(tokenFile);
  const database = await openDatabase(location, { exclusive: true });
  try {
    return { store: await database.store(), history: database.history, authenticator, close: () => database.close() };
  } catch (error) {
    await database.close();
    throw error;
  }
}

async function openKubernetes(options: HubOptions, runtime: Runtime): Promise<Backend> {
  const { kubeconfig, context, inCluster, database = 'unmoor-history.db' } = options;
  const { connectKubernetes } = await import('#store/kubernetes/store');
  const store = await connectKubernetes({ kubeconfig, context, inCluster });
  const history = new OptionalHistory(database, runtime);
  // In a pod, loopback is open to whoever may port-forward, and the hub's rights are not theirs.
  const authenticates = options.authenticate === true || inCluster === true || !isLoopback(options.host);
  return {
    store,
    history,
    authenticator: authenticates ? kubernetesAuthenticator(store) : undefined,
    close: () => store.close().finally(() => history.close()),
  };
}
