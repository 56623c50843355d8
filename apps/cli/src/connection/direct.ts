import { unless } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Manifest } from '#api/object';
import type { Caller } from '#controllers/desk/caller';
import { Desk } from '#controllers/desk/desk';
import { standingHistory } from '#controllers/desk/standing-history';
import { loadFleet } from '#controllers/load-fleet';
import type { Fleet } from '#fleet/fleet';
import { connectKubernetes, type KubernetesStore } from '#store/kubernetes/store';
import type { Change } from '#store/port';
import type { Connection } from './connect.js';
import { osUser } from './os-user.js';

/** Lists the fleet once, and again only after a watch has seen a change. */
class DirectDesk extends Desk {
  private loaded?: Promise<Fleet>;

  constructor(store: KubernetesStore, caller: Caller) {
    const fleet = (): Promise<Fleet> => (this.loaded ??= loadFleet(store));
    super({ store, history: standingHistory(store), fleet, now: () => Date.now() }, caller);
  }

  override watch<T extends Manifest>(
    kind: Kind<T>,
    since: string,
    onChange: (change: Change<T>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const see = (change: Change<T>): void => {
      if (change.type !== 'Bookmark') this.loaded = undefined;
      onChange(change);
    };
    return super.watch(kind, since, see, signal);
  }
}

async function whoAmI(store: KubernetesStore): Promise<Caller> {
  const apiVersion = 'authentication.k8s.io/v1';
  const asked = store.request<{ status?: { userInfo?: { username?: string } } }>(
    'POST',
    `/apis/${apiVersion}/selfsubjectreviews`,
    { apiVersion, kind: 'SelfSubjectReview' },
  );
  const name = (await unless(asked, 'Forbidden', 'NotFound', 'NotInstalled'))?.status?.userInfo?.username;
  return name === undefined ? { name: osUser(), verified: false } : { name, verified: true };
}

export async function connectDirectly(kubeconfig: string, context: string | undefined): Promise<Connection> {
  const store = await connectKubernetes({ kubeconfig, context });
  try {
    return { hub: new DirectDesk(store, await whoAmI(store)), isDirect: true, close: () => store.close() };
  } catch (error) {
    await store.close();
    throw error;
  }
}
