import { LRUCache } from 'lru-cache';
import { ApiError, ignoreErrors, ignoreNotFound } from '#api/errors';
import type { Kind } from '#api/kind';
import type { LabelSelector } from '#api/kinds/label-selector';
import type { Stored } from '#api/object';
import { Informer } from '#runtime/informer';
import type { Runtime } from '#runtime/runtime';
import type { KubernetesStore } from '#store/kubernetes/store';
import { pagesOf } from '#store/port';
import { controllerOf, readPod, type OwnerRef, type Pod, type PodFacts } from '../decision/pod.js';
import type { MemberClient, Scale, WatchedPods } from './member-client.js';

const POD: Kind<Pod> = { kind: 'Pod', apiVersion: 'v1', plural: 'pods', namespaced: true };
const REPLICA_SET: Kind = { kind: 'ReplicaSet', apiVersion: 'apps/v1', plural: 'replicasets', namespaced: true };

/** Whoever creates a pod chooses its owner references, so they are checked before they go into a URL's path. */
const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9]+$/;
const OWNER_NAME = /^[a-zA-Z0-9][-\w.:]*$/;
/** Finished pods included. */
const MAX_LISTED_PODS = 50_000;
const CACHE = { max: 10_000, ttl: 60_000 };

interface Discovery {
  resources: { name: string; kind: string; namespaced: boolean }[];
}

export class KubernetesMember implements MemberClient {
  private readonly discoveries = new LRUCache<string, Discovery>(CACHE);
  private readonly scalers = new LRUCache<string, OwnerRef>(CACHE);

  constructor(
    readonly store: KubernetesStore,
    private readonly runtime: Runtime,
  ) {}

  async pod(namespace: string, name: string): Promise<PodFacts | undefined> {
    const pod = await this.store.get(POD, { namespace, name });
    return pod && readPod(pod);
  }

  async pods(namespace: string, selector: LabelSelector, limit: number): Promise<PodFacts[]> {
    const pods: PodFacts[] = [];
    let unfinished = 0;
    for await (const { items } of pagesOf(this.store, POD, { namespace, selector })) {
      const page = items.map(readPod);
      pods.push(...page);
      // Finished pods pile up, and must not hide those that run.
      unfinished += page.filter(({ state }) => state !== 'Finished').length;
      if (unfinished > limit) break;
      if (pods.length > MAX_LISTED_PODS) {
        const fix = 'delete the finished ones, or narrow the selector';
        throw new ApiError('TooLarge', `over ${MAX_LISTED_PODS} pods in ${namespace} are selected; ${fix}`);
      }
    }
    return pods;
  }

  async scalerOf(namespace: string, controller: OwnerRef): Promise<OwnerRef> {
    if (controller.kind !== REPLICA_SET.kind || controller.apiVersion !== REPLICA_SET.apiVersion) return controller;
    const key = `${namespace}/${controller.name}`;
    const known = this.scalers.get(key);
    if (known) return known;
    const replicaSet = await this.store.get(REPLICA_SET, { namespace, name: controller.name });
    const parent = replicaSet && controllerOf(replicaSet);
    const scaler = parent && (await this.scalePathOf(namespace, parent)) ? parent : controller;
    if (replicaSet && scaler === parent) this.scalers.set(key, scaler);
    return scaler;
  }

  async scaleOf(namespace: string, owner: OwnerRef): Promise<Scale | undefined> {
    const path = await this.scalePathOf(namespace, owner);
    if (!path) return undefined;
    type Reply = { spec?: { replicas?: number }; status?: { selector?: string } };
    const scale = await ignoreNotFound(this.store.request<Reply>('GET', path));
    return scale && { replicas: scale.spec?.replicas ?? 0, selector: scale.status?.selector };
  }

  watch(namespace: string, onChange: () => void, signal: AbortSignal): WatchedPods {
    const pods = new Map<string, PodFacts>();
    // The store watches only whole kinds, so one namespace's pods are passed to it as a cluster-scoped kind.
    const kind: Kind = { ...POD, plural: `namespaces/${namespace}/pods`, namespaced: false };
    const informer = new Informer(kind, this.store, this.runtime, {
      onChange: ({ name }, pod) => {
        if (pod) pods.set(name, readPod(pod as Stored<Pod>));
        else pods.delete(name);
        onChange();
      },
    });
    void informer.run(signal);
    return {
      pods,
      get synced() {
        return informer.synced;
      },
      get problem() {
        return informer.problem;
      },
    };
  }

  private async scalePathOf(namespace: string, { apiVersion, kind, name }: OwnerRef): Promise<string | undefined> {
    if (!API_VERSION.test(apiVersion) || !OWNER_NAME.test(name)) return undefined;
    const root = `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
    const resourceIn = (discovery?: Discovery): Discovery['resources'][number] | undefined =>
      discovery?.resources.find((each) => each.kind === kind && !each.name.includes('/'));
    let discovery = this.discoveries.get(root);
    if (!resourceIn(discovery)) {
      discovery = await ignoreErrors(this.store.request<Discovery>('GET', root), 'NotInstalled');
      this.discoveries.set(root, discovery);
    }
    const resource = resourceIn(discovery);
    if (!resource || !discovery?.resources.some((each) => each.name === `${resource.name}/scale`)) return undefined;
    return `${root}${resource.namespaced ? `/namespaces/${namespace}` : ''}/${resource.name}/${name}/scale`;
  }
}
