// KubeFleet's kinds. Their fields are in schemas.ts.
import { GROUP, type Kind } from '#api/kind';
import type { Manifest } from '#api/object';
import type {
  BindingSpec,
  Conditions,
  KubeFleetBudgetSpec,
  KubeFleetEvictionSpec,
  MemberSpec,
  MemberStatus,
  PlacementSpec,
  PlacementStatus,
  UpdateRunSpec,
} from './schemas.js';

export const PLACEMENT_LABEL = 'kubernetes-fleet.io/parent-CRP';
export const KUBEFLEET_FINALIZER_PREFIX = 'kubernetes-fleet.io/';
export const SCHEDULER_FINALIZER = `${KUBEFLEET_FINALIZER_PREFIX}scheduler-crb-cleanup`;
/** Ours. A binding that unmoor created has it until it has become one of the placement's expected copies. */
export const REPLACEMENT_LABEL = `${GROUP}/replacement`;
export const PREVIOUS_STATE_ANNOTATION = 'kubernetes-fleet.io/previous-binding-state';

export type Placement = Manifest<PlacementSpec, PlacementStatus>;
export type Binding = Manifest<BindingSpec, Conditions>;
export type MemberCluster = Manifest<MemberSpec, MemberStatus>;
export type KubeFleetBudget = Manifest<KubeFleetBudgetSpec>;
export type UpdateRun = Manifest<UpdateRunSpec, Conditions>;
export type KubeFleetEviction = Manifest<KubeFleetEvictionSpec, Conditions>;

function servedBy(group: string, ...otherVersions: string[]): Pick<Kind, 'apiVersion' | 'alsoServedAs'> {
  const prefix = `${group}.kubernetes-fleet.io/`;
  return { apiVersion: `${prefix}v1beta1`, alsoServedAs: otherVersions.map((version) => prefix + version) };
}

/** Unless `traits` say otherwise, the kind is required, cluster-scoped, and in KubeFleet's placement API group. */
function defineKind<T extends Manifest>(kind: string, shortNames?: string[], traits?: Partial<Kind<T>>): Kind<T> {
  const installHint = 'install KubeFleet, or point unmoor at the hub cluster of a fleet';
  return { ...servedBy('placement', 'v1'), installHint, kind, plural: `${kind.toLowerCase()}s`, shortNames, ...traits };
}

const OPTIONAL_NAMESPACED = { optional: true, namespaced: true };
const OPTIONAL_WITH_ALPHA = { optional: true, ...servedBy('placement', 'v1', 'v1alpha1') };

export const MEMBER = defineKind<MemberCluster>('MemberCluster', ['cluster'], servedBy('cluster', 'v1'));
export const PLACEMENT = defineKind<Placement>('ClusterResourcePlacement', ['crp']);
export const NAMESPACED_PLACEMENT = defineKind<Placement>('ResourcePlacement', ['rp'], OPTIONAL_NAMESPACED);
export const BINDING = defineKind<Binding>('ClusterResourceBinding', ['crb']);
export const NAMESPACED_BINDING = defineKind<Binding>('ResourceBinding', ['rb'], OPTIONAL_NAMESPACED);
export const UPDATE_RUN = defineKind<UpdateRun>('ClusterStagedUpdateRun', ['csur'], OPTIONAL_WITH_ALPHA);
export const NAMESPACED_UPDATE_RUN = defineKind<UpdateRun>('StagedUpdateRun', ['sur'], OPTIONAL_NAMESPACED);
/** What KubeFleet delivers to one member for one binding. Only its metadata is ever read. */
export const WORK: Kind = defineKind('Work', undefined, OPTIONAL_NAMESPACED);
export const KUBEFLEET_BUDGET = defineKind<KubeFleetBudget>(
  'ClusterResourcePlacementDisruptionBudget',
  ['crpdb'],
  OPTIONAL_WITH_ALPHA,
);
export const KUBEFLEET_EVICTION = defineKind<KubeFleetEviction>('ClusterResourcePlacementEviction', ['crpe'], {
  ...OPTIONAL_WITH_ALPHA,
  immutableSpec: true,
  hasRun: isAnswered,
});

export function isAnswered({ status }: KubeFleetEviction): boolean {
  return (status?.conditions ?? []).some(
    (each) => each.type === 'Executed' || (each.type === 'Valid' && each.status === 'False'),
  );
}

/** The kinds of a placement, its bindings and its update runs: the namespaced ones if there is a namespace. */
export function kindsIn(namespace: string | undefined): {
  placement: Kind<Placement>;
  binding: Kind<Binding>;
  updateRun: Kind<UpdateRun>;
} {
  return namespace
    ? { placement: NAMESPACED_PLACEMENT, binding: NAMESPACED_BINDING, updateRun: NAMESPACED_UPDATE_RUN }
    : { placement: PLACEMENT, binding: BINDING, updateRun: UPDATE_RUN };
}

export const BINDING_KINDS: readonly Kind[] = [BINDING, NAMESPACED_BINDING];
export const PLACEMENT_KINDS: readonly Kind[] = [PLACEMENT, NAMESPACED_PLACEMENT];
export const UPDATE_RUN_KINDS: readonly Kind[] = [UPDATE_RUN, NAMESPACED_UPDATE_RUN];
