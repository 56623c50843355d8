// Each of KubeFleet's kinds with its schema, and the columns that `unmoor get` prints for it.
import { AGE, type Column, type Definition } from '#api/definitions';
import type { Kind } from '#api/kind';
import {
  BINDING_KINDS,
  KUBEFLEET_BUDGET,
  KUBEFLEET_EVICTION,
  MEMBER,
  PLACEMENT_KINDS,
  UPDATE_RUN_KINDS,
} from './kinds.js';
import * as schemas from './schemas.js';

function text(name: string, jsonPath: string): Column {
  return { name, type: 'string', jsonPath };
}

function wide(name: string, jsonPath: string): Column {
  return { ...text(name, jsonPath), priority: 1 };
}

function conditionColumn(type: string): Column {
  return text(type, `.status.conditions[?(@.type=="${type}")].status`);
}

function define(kinds: readonly Kind[], definition: Omit<Definition, 'kind'>): Definition[] {
  return kinds.map((kind) => ({ kind, ...definition }));
}

export const FLEET_DEFINITIONS: readonly Definition[] = [
  {
    kind: MEMBER,
    description: 'A cluster that has joined the fleet.',
    spec: schemas.MemberSpec,
    status: schemas.MemberStatus,
    columns: [
      text('Health', '.assessment.health'),
      text('Cordoned', '.assessment.cordoned'),
      text('Bindings', '.assessment.bindings'),
      text('Blocked', '.assessment.blocked'),
      AGE,
      wide('Zone', '.metadata.labels["topology.kubernetes.io/zone"]'),
      wide('Taints', '.spec.taints[*].key'),
    ],
  },
  ...define(PLACEMENT_KINDS, {
    description: 'A workload, and the policy that picks its clusters.',
    spec: schemas.PlacementSpec,
    status: schemas.PlacementStatus,
    columns: [
      text('Policy', '.assessment.policy'),
      text('Expected', '.assessment.expected'),
      text('Available', '.assessment.available'),
      text('Required', '.assessment.required'),
      text('Allowed', '.assessment.allowed'),
      AGE,
      wide('Budgets', '.assessment.budgets[*].name'),
      wide('Clusters', '.assessment.bindings[*].cluster'),
    ],
  }),
  ...define(BINDING_KINDS, {
    description: "One placement's copy on one member cluster.",
    spec: schemas.BindingSpec,
    status: schemas.Conditions,
    columns: [
      text('Placement', '.assessment.placement'),
      text('Cluster', '.spec.targetCluster'),
      text('State', '.assessment.state'),
      text('Evictable', '.assessment.evictable'),
      text('Code', '.assessment.code'),
      AGE,
      wide('Message', '.assessment.message'),
    ],
  }),
  ...define(UPDATE_RUN_KINDS, {
    description: 'A staged rollout of a placement whose strategy is External.',
    spec: schemas.UpdateRunSpec,
    status: schemas.Conditions,
    columns: [
      text('Placement', '.spec.placementName'),
      text('State', '.spec.state'),
      conditionColumn('Succeeded'),
      AGE,
    ],
  }),
  {
    kind: KUBEFLEET_BUDGET,
    description: "KubeFleet's own budget for the placement of the same name.",
    spec: schemas.KubeFleetBudgetSpec,
    columns: [text('Min', '.spec.minAvailable'), text('Max-Unavailable', '.spec.maxUnavailable'), AGE],
  },
  {
    kind: KUBEFLEET_EVICTION,
    description: "KubeFleet's own request to remove a copy.",
    spec: schemas.KubeFleetEvictionSpec,
    status: schemas.Conditions,
    columns: [
      text('Placement', '.spec.placementName'),
      text('Cluster', '.spec.clusterName'),
      conditionColumn('Valid'),
      conditionColumn('Executed'),
      AGE,
    ],
  },
];
