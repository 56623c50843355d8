// KubeFleet's objects, as far as unmoor reads them.
import type { PlacementType } from '#api/codes';
import type { Kind } from '#api/kind';
import type { Condition } from '#api/kinds/condition';
import type { LabelSelector } from '#api/kinds/label-selector';
import type { Manifest } from '#api/object';

export const PLACEMENT_LABEL = 'kubernetes-fleet.io/parent-CRP';
export const PREVIOUS_STATE_ANNOTATION = 'kubernetes-fleet.io/previous-binding-state';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Toleration {
  key?: string;
  operator?: 'Equal' | 'Exists';
  value?: string;
  effect?: string;
}

export interface PropertyRequirement {
  name: string;
  operator: string;
  /** A hub holds only text, but a file may leave a number unquoted. */
  values?: (string | number)[];
}

export interface PropertySorter {
  name: string;
  sortOrder: 'Ascending' | 'Descending';
}

export interface ClusterSelectorTerm {
  labelSelector?: LabelSelector;
  /** Read only in a required term. */
  propertySelector?: { matchExpressions?: PropertyRequirement[] };
  /** Read only in a preference. */
  propertySorter?: PropertySorter;
}

export interface Preference {
  weight: number;
  preference: ClusterSelectorTerm;
}

export interface SpreadConstraint {
  topologyKey: string;
  maxSkew?: number;
  whenUnsatisfiable?: 'DoNotSchedule' | 'ScheduleAnyway';
}

export interface Policy {
  placementType?: PlacementType;
  numberOfClusters?: number;
  clusterNames?: string[];
  tolerations?: Toleration[];
  affinity?: {
    clusterAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: { clusterSelectorTerms?: ClusterSelectorTerm[] };
      preferredDuringSchedulingIgnoredDuringExecution?: Preference[];
    };
  };
  topologySpreadConstraints?: SpreadConstraint[];
}

export interface AgentStatus {
  type: string;
  conditions?: Condition[];
  lastReceivedHeartbeat?: string;
}

interface Conditions {
  conditions?: Condition[];
}

export interface MemberStatus extends Conditions {
  agentStatus?: AgentStatus[];
  properties?: Record<string, { value?: string | number }>;
  resourceUsage?: Partial<Record<'capacity' | 'allocatable' | 'available', Record<string, string | number>>>;
  /** By name. The values are not read. */
  namespaces?: Record<string, string>;
}

/** One entry of a placement's `resourceSelectors`, or of the `selectedResources` in its status. */
export interface ResourceRef {
  group?: string;
  kind?: string;
  name?: string;
}

export interface Strategy {
  type?: string;
  rollingUpdate?: { unavailablePeriodSeconds?: number };
}

export type Placement = Manifest<
  { policy?: Policy; resourceSelectors?: ResourceRef[]; strategy?: Strategy },
  Conditions & { selectedResources?: ResourceRef[] }
>;
export type Binding = Manifest<{ state: 'Scheduled' | 'Bound' | 'Unscheduled'; targetCluster: string }, Conditions>;
export type MemberCluster = Manifest<{ taints?: Taint[]; heartbeatPeriodSeconds?: number }, MemberStatus>;
export type KubeFleetBudget = Manifest<{ minAvailable?: number | string; maxUnavailable?: number | string }>;
export type UpdateRun = Manifest<{ placementName: string; state?: string }, Conditions>;
export type KubeFleetEviction = Manifest<{ placementName: string; clusterName: string }, Conditions>;

function servedBy(group: string, ...others: string[]): Pick<Kind, 'apiVersion' | 'alsoServedAs'> {
  const prefix = `${group}.kubernetes-fleet.io/`;
  return { apiVersion: `${prefix}v1beta1`, alsoServedAs: others.map((version) => prefix + version) };
}

export const PLACEMENT: Kind<Placement> = {
  ...servedBy('placement', 'v1'),
  kind: 'ClusterResourcePlacement',
  plural: 'clusterresourceplacements',
  shortNames: ['crp'],
};

export const NAMESPACED_PLACEMENT: Kind<Placement> = {
  ...servedBy('placement', 'v1'),
  kind: 'ResourcePlacement',
  plural: 'resourceplacements',
  shortNames: ['rp'],
  namespaced: true,
  optional: true,
};

export const BINDING: Kind<Binding> = {
  ...servedBy('placement', 'v1'),
  kind: 'ClusterResourceBinding',
  plural: 'clusterresourcebindings',
  shortNames: ['crb'],
};

export const NAMESPACED_BINDING: Kind<Binding> = {
  ...servedBy('placement', 'v1'),
  kind: 'ResourceBinding',
  plural: 'resourcebindings',
  shortNames: ['rb'],
  namespaced: true,
  optional: true,
};

export const MEMBER: Kind<MemberCluster> = {
  ...servedBy('cluster', 'v1'),
  kind: 'MemberCluster',
  plural: 'memberclusters',
  shortNames: ['cluster'],
};

export const KUBEFLEET_BUDGET: Kind<KubeFleetBudget> = {
  ...servedBy('placement', 'v1', 'v1alpha1'),
  kind: 'ClusterResourcePlacementDisruptionBudget',
  plural: 'clusterresourceplacementdisruptionbudgets',
  shortNames: ['crpdb'],
  optional: true,
};

export const KUBEFLEET_EVICTION: Kind<KubeFleetEviction> = {
  ...servedBy('placement', 'v1', 'v1alpha1'),
  kind: 'ClusterResourcePlacementEviction',
  plural: 'clusterresourceplacementevictions',
  shortNames: ['crpe'],
  immutableSpec: true,
  optional: true,
};

export const UPDATE_RUN: Kind<UpdateRun> = {
  ...servedBy('placement', 'v1', 'v1alpha1'),
  kind: 'ClusterStagedUpdateRun',
  plural: 'clusterstagedupdateruns',
  shortNames: ['csur'],
  optional: true,
};

export const NAMESPACED_UPDATE_RUN: Kind<UpdateRun> = {
  ...servedBy('placement', 'v1'),
  kind: 'StagedUpdateRun',
  plural: 'stagedupdateruns',
  shortNames: ['sur'],
  namespaced: true,
  optional: true,
};

/** What KubeFleet delivers to one member for one binding. Only its metadata is ever read. */
export const WORK: Kind = {
  ...servedBy('placement', 'v1'),
  kind: 'Work',
  plural: 'works',
  namespaced: true,
  optional: true,
};

/** The kinds of a placement, its bindings and its update runs, which are namespaced together. */
export function kindsIn(namespace: string | undefined): {
  placement: Kind<Placement>;
  binding: Kind<Binding>;
  updateRun: Kind<UpdateRun>;
} {
  return namespace
    ? { placement: NAMESPACED_PLACEMENT, binding: NAMESPACED_BINDING, updateRun: NAMESPACED_UPDATE_RUN }
    : { placement: PLACEMENT, binding: BINDING, updateRun: UPDATE_RUN };
}
