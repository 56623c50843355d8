// The kinds that the tests on a real fleet read, and the workloads that they place.
import { pickAll, pickN, placement } from '#testing/objects';

const placementKind = (kind: string) => ({ apiVersion: 'placement.kubernetes-fleet.io/v1beta1', kind });

export const PLACEMENTS = ['ClusterResourcePlacement', 'ResourcePlacement'].map(placementKind);
export const BINDINGS = ['ClusterResourceBinding', 'ResourceBinding'].map(placementKind);
export const WORK = placementKind('Work');
export const UPDATE_RUN = placementKind('ClusterStagedUpdateRun');
export const APPROVAL = placementKind('ClusterApprovalRequest');
export const MEMBER = { apiVersion: 'cluster.kubernetes-fleet.io/v1beta1', kind: 'MemberCluster' };
export const DRAIN = { apiVersion: 'unmoor.dev/v1beta1', kind: 'ClusterDrain' };
export const EVICTION = { apiVersion: 'unmoor.dev/v1beta1', kind: 'ClusterEviction' };
export const LEDGER = { apiVersion: 'unmoor.dev/v1beta1', kind: 'DisruptionLedger' };
export const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };

export const PARENT_LABEL = 'kubernetes-fleet.io/parent-CRP';
export const REPLACEMENT_LABEL = 'unmoor.dev/replacement';
/** KubeFleet gives each member its own name under this label. */
const NAME_LABEL = 'kubernetes-fleet.io/member-name';
export const START_MS = 'example.com/start-ms';
export const STOP_MS = 'example.com/stop-ms';

export const named = <T>(kind: T, name: string, namespace?: string) => ({ ...kind, metadata: { name, namespace } });

/** The placement of a binding, as `name` or `namespace/name`. */
export const placementOf = ({ metadata }: any): string =>
  [metadata.namespace, metadata.labels[PARENT_LABEL]].filter(Boolean).join('/');

/** The Deployment of the placement `web` is web/web, and that of `shop/cart` is shop/cart. */
export function deploymentOf(key: string) {
  const [namespace, name = namespace] = key.split('/') as [string, string?];
  return named(DEPLOYMENT, name, namespace);
}

export const placementRunning = ({ metadata: { namespace, name } }: any): string =>
  namespace === name ? name : `${namespace}/${name}`;

export const namespace = (name: string, labels?: object) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels },
});

export const withImage = (version: string) => ({ containers: [{ name: 'app', image: `app:${version}` }] });

export interface WorkloadOptions {
  replicas?: number;
  /** How long its pods take to become ready. */
  startMs?: number;
  /** How long they go on running once it is deleted. */
  stopMs?: number;
  strategy?: object;
}

/** A Deployment and its placement. A cluster-scoped placement comes with a namespace, and carries it. */
export function workload(key: string, policy: object, options: WorkloadOptions = {}): any[] {
  const { replicas = 1, startMs = 3000, stopMs = 3000, strategy } = options;
  const { metadata } = deploymentOf(key);
  const labels = { app: metadata.name };
  const deployment = {
    ...DEPLOYMENT,
    metadata: { ...metadata, annotations: { [START_MS]: `${startMs}`, [STOP_MS]: `${stopMs}` } },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: withImage('1') } },
  };
  const namespaced = key.includes('/');
  const selector = namespaced ? { group: 'apps', kind: 'Deployment' } : { group: '', kind: 'Namespace' };
  const resourceSelectors = [{ ...selector, version: 'v1', name: metadata.name }];
  const placed = { ...placement(key), spec: { resourceSelectors, policy, strategy } };
  return [...(namespaced ? [] : [namespace(key)]), deployment, placed];
}

/** A namespace, and a placement that selects it by a label and carries nothing else. */
export function carrier(name: string, policy: object): any[] {
  const labels = { team: name };
  const selector = { group: '', version: 'v1', kind: 'Namespace', labelSelector: { matchLabels: labels } };
  const resourceSelectors = [{ ...selector, selectionScope: 'NamespaceOnly' }];
  return [namespace(name, labels), { ...placement(name), spec: { resourceSelectors, policy } }];
}

export const selectorOf = (members: string[]) => ({
  matchExpressions: [{ key: NAME_LABEL, operator: 'In', values: members }],
});

const among = (members: string[]) => ({ labelSelector: selectorOf(members) });

/** The part of a policy that takes only these members, and of them only those that meet `more`. */
export function onlyOn(members: string[], more: object = {}) {
  const clusterSelectorTerms = [{ ...among(members), ...more }];
  return {
    affinity: { clusterAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { clusterSelectorTerms } } },
  };
}

export const pickAllOf = (...members: string[]) => pickAll(onlyOn(members));

/** A PickN policy that takes only these members, the earlier ones first. */
export function pickAmong(count: number, ...members: string[]) {
  const preferred = members.slice(0, -1).map((name, index) => ({ weight: 50 - index, preference: among([name]) }));
  const clusterAffinity = {
    ...onlyOn(members).affinity.clusterAffinity,
    ...(members.length > count && { preferredDuringSchedulingIgnoredDuringExecution: preferred }),
  };
  return pickN(count, { affinity: { clusterAffinity } });
}

/** Gives the Deployment of a cluster-scoped placement the image `app:MEMBER` on each member. */
export function imageOverride(name: string) {
  const patch = { op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'app:${MEMBER-CLUSTER-NAME}' };
  return {
    ...named(placementKind('ResourceOverride'), name, name),
    spec: {
      placement: { name },
      resourceSelectors: [{ group: 'apps', version: 'v1', kind: 'Deployment', name }],
      policy: { overrideRules: [{ clusterSelector: { clusterSelectorTerms: [] }, jsonPatchOverrides: [patch] }] },
    },
  };
}

/** A staged update run of the latest resources, and its strategy, which has one stage for each member. */
export function updateRun(name: string, placementName: string, members: string[], state: string, afterFirst?: object) {
  const stages = members.map((member, index) => ({
    name: member,
    labelSelector: { matchLabels: { [NAME_LABEL]: member } },
    ...(afterFirst && index === 0 && { afterStageTasks: [afterFirst] }),
  }));
  return [
    { ...named(placementKind('ClusterStagedUpdateStrategy'), name), spec: { stages } },
    { ...named(UPDATE_RUN, name), spec: { placementName, stagedRolloutStrategyName: name, state } },
  ];
}

/** The object's condition of that type, if it is about the object's present generation. */
export const conditionOf = (object: any, type: string) =>
  object?.status?.conditions?.find((one) => one.type === type && one.observedGeneration === object.metadata.generation);
