// The fields of KubeFleet's objects that unmoor reads. The shapes are open: every other field passes untouched.
import { AGE, type Column, type Definition } from '#api/definitions';
import { Condition } from '#api/kinds/condition';
import { isRecord, type Labels } from '#api/object';
import {
  Choice,
  Count,
  Int,
  Nested,
  NestedList,
  notBoth,
  Open,
  REQUIRED,
  Rules,
  Text,
  TextList,
  TextMap,
  Time,
  type IntOrPercent,
} from '#api/schema/fields';
import { PROSE } from '#api/schema/formats';
import type { Shape } from '#api/schema/shape';
import { clip } from '#api/words';
import {
  BINDING,
  KUBEFLEET_BUDGET,
  KUBEFLEET_EVICTION,
  MEMBER,
  NAMESPACED_BINDING,
  NAMESPACED_PLACEMENT,
  NAMESPACED_UPDATE_RUN,
  PLACEMENT,
  UPDATE_RUN,
} from './kinds.js';

@Open
class Conditions {
  @NestedList('What KubeFleet has observed.', Condition) conditions?: Condition[];
}

@Open
class Taint {
  @Text("The taint's key.", PROSE, REQUIRED) key!: string;
  @Text("The taint's value.") value?: string;
  @Choice("The taint's effect.", ['NoSchedule'], REQUIRED) effect!: string;
}

@Open
class MemberSpec {
  @NestedList('Keep new copies off the cluster.', Taint) taints?: Taint[];
  @Int('How often its agent reports. Default 60.') heartbeatPeriodSeconds?: number;
}

class AgentStatus extends Conditions {
  @Text('Only MemberAgent is read.', PROSE, REQUIRED) type!: string;
  @Time('When the agent last reported.') lastReceivedHeartbeat?: string;
}

const isQuantityType = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number';

/** A map with any keys, each of whose values must be as `expected` says. */
function mapOf(expected: string, holds: (value: unknown) => boolean): Shape {
  const wrongKeyOf = (map: object): string | undefined => Object.entries(map).find(([, value]) => !holds(value))?.[0];
  @Open
  @Rules<object>({
    holds: (map) => wrongKeyOf(map) === undefined,
    message: (map) => `"${clip(wrongKeyOf(map) ?? '', 80)}" must be ${expected}`,
  })
  class Entries {
    [key: string]: unknown;
  }
  return Entries;
}

// A value that is not a quantity is let through, because a hub holds such values too.
const Properties = mapOf('an object such as {value: "3"}', (each) => isRecord(each) && isQuantityType(each.value));
const Amounts = mapOf('a quantity such as "500m" or "16Gi"', isQuantityType);
const Texts = mapOf('text; put it in quotes', (each) => typeof each === 'string');

@Open
class ResourceUsage {
  @Nested('The properties resources.kubernetes-fleet.io/total-NAME.', Amounts) capacity?: object;
  @Nested('The properties resources.kubernetes-fleet.io/allocatable-NAME.', Amounts) allocatable?: object;
  @Nested('The properties resources.kubernetes-fleet.io/available-NAME.', Amounts) available?: object;
}

class MemberStatus extends Conditions {
  @Nested('What property selectors and sorters read, by name.', Properties) properties?: object;
  @Nested("The cluster's resources.", ResourceUsage) resourceUsage?: ResourceUsage;
  @Nested('Its namespaces, by name. Read if it has the condition NamespaceCollectionSucceeded.', Texts)
  namespaces?: object;
  @NestedList("The reports of the cluster's agents.", AgentStatus) agentStatus?: AgentStatus[];
}

@Open
class Toleration {
  @Text('The key to tolerate. Empty, with Exists, tolerates all.') key?: string;
  @Choice('How to match the value.', ['Equal', 'Exists']) operator?: string;
  @Text('The value to tolerate.') value?: string;
  @Text('The effect to tolerate. Empty tolerates all.') effect?: string;
}

@Open
class Expression {
  @Text('The label to test.', PROSE, REQUIRED) key!: string;
  @Choice('How to test it.', ['In', 'NotIn', 'Exists', 'DoesNotExist'], REQUIRED) operator!: string;
  @TextList('The values for In and NotIn.', PROSE) values?: string[];
}

@Open
class ClusterLabels {
  @TextMap('Labels that must all be present.', PROSE) matchLabels?: Labels;
  @NestedList('Tests that must all pass.', Expression) matchExpressions?: Expression[];
}

// A hub's schema takes any operator and any text as a value. The scheduler then picks nothing, and unmoor says why.
@Open
@Rules<PropertyExpression>({
  holds: ({ values }) => Array.isArray(values) && values.every(isQuantityType),
  message: 'values must be a list of one quantity, such as ["5"]',
})
class PropertyExpression {
  @Text('The property to test.', PROSE, REQUIRED) name!: string;
  @Text('Eq, Ne, Gt, Ge, Lt or Le.', PROSE, REQUIRED) operator!: string;
  /** Checked by the rule above, which lets an unquoted number through. */
  values?: unknown;
}

@Open
class PropertySelector {
  @NestedList('Tests that must all pass.', PropertyExpression) matchExpressions?: PropertyExpression[];
}

@Open
class PropertySorter {
  @Text('The property to rank by.', PROSE, REQUIRED) name!: string;
  @Choice('Descending prefers the highest value.', ['Ascending', 'Descending'], REQUIRED) sortOrder!: string;
}

@Open
class PropertyTerm {
  @Nested("Selects by the cluster's properties, in a required term.", PropertySelector)
  propertySelector?: PropertySelector;
  @Nested('Shares out the weight by a property, in a preference.', PropertySorter) propertySorter?: PropertySorter;
}

class ClusterTerm extends PropertyTerm {
  @Nested("Selects by the cluster's labels.", ClusterLabels) labelSelector?: ClusterLabels;
}

@Open
class ClusterTerms {
  @NestedList('A cluster must meet one of these.', ClusterTerm) clusterSelectorTerms?: ClusterTerm[];
}

// As for a property, this takes whatever a hub's schema does.
@Open
class PreferredExpression {
  @Text('The label to test.', PROSE, REQUIRED) key!: string;
  @Text('In, NotIn, Exists or DoesNotExist.', PROSE, REQUIRED) operator!: string;
  @TextList('The values for In and NotIn.', PROSE) values?: string[];
}

@Open
class PreferredLabels {
  @Nested('Labels that must all be present.', Texts) matchLabels?: Labels;
  @NestedList('Tests that must all pass.', PreferredExpression) matchExpressions?: PreferredExpression[];
}

class PreferredTerm extends PropertyTerm {
  @Nested("Selects by the cluster's labels.", PreferredLabels) labelSelector?: PreferredLabels;
}

@Open
class Preference {
  @Int("What it adds to a cluster's score.", { ...REQUIRED, min: -100, max: 100 }) weight!: number;
  @Nested('Which clusters earn the weight.', PreferredTerm, REQUIRED) preference!: PreferredTerm;
}

@Open
class SpreadConstraint {
  @Text('The label whose values are the domains.', PROSE, REQUIRED) topologyKey!: string;
  @Int('How far the domains may differ in copies. Default 1.', { min: 1 }) maxSkew?: number;
  @Choice('What to do past maxSkew. Default DoNotSchedule.', ['DoNotSchedule', 'ScheduleAnyway'])
  whenUnsatisfiable?: string;
}

@Open
class ClusterAffinity {
  @NestedList('What ranks a cluster higher.', Preference)
  preferredDuringSchedulingIgnoredDuringExecution?: Preference[];
  @Nested('What a cluster must meet.', ClusterTerms) requiredDuringSchedulingIgnoredDuringExecution?: ClusterTerms;
}

@Open
class Affinity {
  @Nested('Which clusters may be picked.', ClusterAffinity) clusterAffinity?: ClusterAffinity;
}

@Open
class Policy {
  @Choice('How clusters are picked. Default PickAll.', ['PickAll', 'PickN', 'PickFixed']) placementType?: string;
  @Int('How many, for PickN.') numberOfClusters?: number;
  @TextList('Which, for PickFixed.', PROSE) clusterNames?: string[];
  @NestedList('The taints that do not keep it off a cluster.', Toleration) tolerations?: Toleration[];
  @Nested('Which clusters are eligible.', Affinity) affinity?: Affinity;
  @NestedList('How copies are spread, for PickN.', SpreadConstraint) topologySpreadConstraints?: SpreadConstraint[];
}

@Open
class ResourceRef {
  @Text("The resource's API group.") group?: string;
  @Text("The resource's kind. Only Namespace is read.") kind?: string;
  @Text("The resource's name. A selector without one goes by label.") name?: string;
}

@Open
class RollingUpdate {
  @Int('How long resources whose availability cannot be tracked are given. Default 60.')
  unavailablePeriodSeconds?: number;
}

@Open
class Strategy {
  @Text('RollingUpdate, the default, or External.') type?: string;
  @Nested('For RollingUpdate.', RollingUpdate) rollingUpdate?: RollingUpdate;
}

class PlacementStatus extends Conditions {
  @NestedList('What the selectors have matched.', ResourceRef) selectedResources?: ResourceRef[];
}

@Open
class PlacementSpec {
  @NestedList('What is placed.', ResourceRef) resourceSelectors?: ResourceRef[];
  @Nested('How a new copy or version is delivered.', Strategy) strategy?: Strategy;
  @Nested('Which clusters get a copy. No policy means PickAll.', Policy) policy?: Policy;
}

@Open
class BindingSpec {
  @Choice('How far the binding has come.', ['Scheduled', 'Bound', 'Unscheduled'], REQUIRED) state!: string;
  @Text('The member cluster that holds the copy.', PROSE, REQUIRED) targetCluster!: string;
}

@Open
@Rules<KubeFleetBudgetSpec>(notBoth('minAvailable', 'maxUnavailable'))
class KubeFleetBudgetSpec {
  @Count('How many copies must stay available.') minAvailable?: IntOrPercent;
  @Count('How many copies may be unavailable.') maxUnavailable?: IntOrPercent;
}

@Open
class KubeFleetEvictionSpec {
  @Text('The placement to take a copy from.', PROSE, REQUIRED) placementName!: string;
  @Text('The member cluster to take it off.', PROSE, REQUIRED) clusterName!: string;
}

@Open
class UpdateRunSpec {
  @Text('The placement that it rolls out.', PROSE, REQUIRED) placementName!: string;
  @Text('Initialize, Run or Stop.') state?: string;
}

function text(name: string, jsonPath: string): Column {
  return { name, type: 'string', jsonPath };
}

function wide(name: string, jsonPath: string): Column {
  return { ...text(name, jsonPath), priority: 1 };
}

function view(
  description: string,
  spec: Shape,
  status: Shape | undefined,
  ...columns: Column[]
): Omit<Definition, 'kind'> {
  const [always, onlyWide] = [columns.filter((c) => !c.priority), columns.filter((c) => c.priority)];
  return { description, spec, status, columns: [...always, AGE, ...onlyWide] };
}

const PLACEMENT_VIEW = view(
  'A workload, and the policy that picks its clusters.',
  PlacementSpec,
  PlacementStatus,
  text('Policy', '.assessment.policy'),
  text('Expected', '.assessment.expected'),
  text('Available', '.assessment.available'),
  text('Required', '.assessment.required'),
  text('Allowed', '.assessment.allowed'),
  wide('Budgets', '.assessment.budgets[*].name'),
  wide('Clusters', '.assessment.bindings[*].cluster'),
);

const BINDING_VIEW = view(
  "One placement's copy on one member cluster.",
  BindingSpec,
  Conditions,
  text('Placement', '.assessment.placement'),
  text('Cluster', '.spec.targetCluster'),
  text('State', '.assessment.state'),
  text('Evictable', '.assessment.evictable'),
  text('Code', '.assessment.code'),
  wide('Message', '.assessment.message'),
);

const UPDATE_RUN_VIEW = view(
  'A staged rollout of a placement whose strategy is External.',
  UpdateRunSpec,
  Conditions,
  text('Placement', '.spec.placementName'),
  text('State', '.spec.state'),
  text('Succeeded', '.status.conditions[?(@.type=="Succeeded")].status'),
);

export const FLEET_DEFINITIONS: readonly Definition[] = [
  {
    kind: MEMBER,
    ...view(
      'A cluster that has joined the fleet.',
      MemberSpec,
      MemberStatus,
      text('Health', '.assessment.health'),
      text('Cordoned', '.assessment.cordoned'),
      text('Bindings', '.assessment.bindings'),
      text('Blocked', '.assessment.blocked'),
      wide('Zone', '.metadata.labels["topology.kubernetes.io/zone"]'),
      wide('Taints', '.spec.taints[*].key'),
    ),
  },
  { kind: PLACEMENT, ...PLACEMENT_VIEW },
  { kind: NAMESPACED_PLACEMENT, ...PLACEMENT_VIEW },
  { kind: BINDING, ...BINDING_VIEW },
  { kind: NAMESPACED_BINDING, ...BINDING_VIEW },
  { kind: UPDATE_RUN, ...UPDATE_RUN_VIEW },
  { kind: NAMESPACED_UPDATE_RUN, ...UPDATE_RUN_VIEW },
  {
    kind: KUBEFLEET_BUDGET,
    ...view(
      "KubeFleet's own budget for the placement of the same name.",
      KubeFleetBudgetSpec,
      undefined,
      text('Min', '.spec.minAvailable'),
      text('Max-Unavailable', '.spec.maxUnavailable'),
    ),
  },
  {
    kind: KUBEFLEET_EVICTION,
    ...view(
      "KubeFleet's own request to remove a copy.",
      KubeFleetEvictionSpec,
      Conditions,
      text('Placement', '.spec.placementName'),
      text('Cluster', '.spec.clusterName'),
      text('Valid', '.status.conditions[?(@.type=="Valid")].status'),
      text('Executed', '.status.conditions[?(@.type=="Executed")].status'),
    ),
  },
];
