import { ignoreErrors } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Manifest } from '#api/object';
import type { Change } from '#api/operations';
import type { Fleet } from '#fleet/fleet';
import { historyFromEvictions } from '#services/eviction-history';
import { loadFleet } from '#services/load-fleet';
import { UnmoorService } from '#services/unmoor-service';
import type { User } from '#services/user';
import { connectKubernetes, type KubernetesStore } from '#store/kubernetes/store';
import type { Connection } from './connect.js';
import { osUser } from './os-user.js';

/** A client that needs no `unmoor serve`. It lists the fleet once, and again only after a watch has seen a change. */
class DirectClient extends UnmoorService {
  private loaded?: Promise<Fleet>;

  constructor(store: KubernetesStore, user: User) {
    const fleet = (): Promise<Fleet> => (this.loaded ??= loadFleet(store));
    super({ store, history: historyFromEvictions(store), fleet, now: () => Date.now() }, user);
  }

  override watch<T extends Manifest>(
    kind: Kind<T>,
    since: string,
    onChange: (change: Change<T>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const invalidateAndNotify = (change: Change<T>): void => {
      if (change.type !== 'Bookmark') this.loaded = undefined;
      onChange(change);
    };
    return super.watch(kind, since, invalidateAndNotify, signal);
  }
}

async function whoAmI(store: KubernetesStore): Promise<User> {
  const apiVersion = 'authentication.k8s.io/v1';
  const review = store.request<{ status?: { userInfo?: { username?: string } } }>(
    'POST',
    `/apis/${apiVersion}/selfsubjectreviews`,
    { apiVersion, kind: 'SelfSubjectReview' },
  );
  const name = (await ignoreErrors(review, 'Forbidden', 'NotFound', 'NotInstalled'))?.status?.userInfo?.username;
  return name === undefined ? { name: osUser(), verified: false } : { name, verified: true };
}

export async function connectDirectly(kubeconfig: string, context: string | undefined): Promise<Connection> {
  const store = await connectKubernetes({ kubeconfig, context });
  try {
    return { client: new DirectClient(store, await whoAmI(store)), isDirect: true, close: () => store.close() };
  } catch (error) {
    await store.close();
    throw error;
  }
}
