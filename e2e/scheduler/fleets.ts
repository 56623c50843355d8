// Seeded fleets that mix every field of a placement's policy, in a form short enough to record.
import { agentStatus, condition, member, placement } from '#testing/objects';
import { Dice } from '../simulator/dice.js';

export interface MemberCase {
  name: string;
  labels: Record<string, string>;
  /** As KEY=VALUE. */
  taints?: string[];
  /** Unset for a healthy member. One that is `wobbling` turned unhealthy a moment ago. */
  state?: 'silent' | 'unhealthy' | 'wobbling' | 'notJoined' | 'noAgent' | 'leaving';
  properties?: Record<string, string>;
  usage?: Record<string, Record<string, string>>;
  /** The status of its NamespaceCollectionSucceeded condition, if it has one. */
  collects?: string;
  namespaces?: string[];
}

export interface FleetCase {
  seed: number;
  members: MemberCase[];
  /** Policies by placement key. Null is a placement without one. */
  policies: Record<string, any>;
}

export const NAMESPACE = 'app';
export const HOLD = 'example.com/hold';
const NAMES = ['a', 'east-1', 'east-10', 'east-2', 'm', 'west', 'west-1', 'z9'];
const LABELS = { zone: ['a', 'b', 'c'], region: ['eu', 'us'], env: ['prod', 'dev'] };
const TAINTS = ['gpu=yes', 'gpu=no', 'spot=', 'cordon-key=cordon-value'];
// Some are the same amount written in two ways, and the largest two differ by less than a float can tell.
const COUNTS = ['0', '1', '2', '3', '5', '9', '1e1', '10', '9007199254740992', '9007199254740993'];
const COSTS = ['0.25', '250m', '0.5', '1.5', '2', '-1'];
const CPUS = ['500m', '2', '3500m', '8', '64'];
const MEMORY = ['512Mi', '1G', '1Gi', '1536Mi', '16Gi'];
const RESOURCES = 'resources.kubernetes-fleet.io/';
const PROPERTIES: [string, string[]][] = [
  ['nodes', COUNTS],
  ['nodes', COUNTS],
  ['cost', COSTS],
  [`${RESOURCES}total-cpu`, CPUS],
  [`${RESOURCES}available-cpu`, CPUS],
  [`${RESOURCES}allocatable-memory`, [...MEMORY, '1.5Gi']],
];

export function fleetCaseOf(seed: number): FleetCase {
  const dice = new Dice(seed);
  const any = <T>(items: readonly T[]) => dice.any(items)!;
  const maybe = <T>(probability: number, make: () => T) => (dice.chance(probability) ? make() : undefined);
  const several = <T>(most: number, make: () => T) => Array.from({ length: dice.between(1, most) }, make);

  const memberCase = (name: string): MemberCase => ({
    name,
    labels: Object.fromEntries(Object.entries(LABELS).map(([key, values]) => [key, maybe(0.9, () => any(values))!])),
    taints: maybe(0.2, () => dice.some(TAINTS, dice.pick(1, 1, 2))),
    state: maybe(0.18, () => dice.pick('silent', 'unhealthy', 'wobbling', 'notJoined', 'noAgent', 'leaving')),
    properties: maybe(0.9, () => ({ nodes: any(COUNTS), cost: dice.chance(0.02) ? 'cheap' : any(COSTS) })),
    usage: maybe(0.85, () => ({
      capacity: { cpu: any(CPUS) },
      allocatable: { memory: any(MEMORY) },
      available: { cpu: any(CPUS) },
    })),
    collects: maybe(0.5, () => dice.pick('True', 'True', 'False')),
    namespaces: maybe(0.6, () => dice.pick([NAMESPACE], [NAMESPACE], ['other'])),
  });

  const labelSelector = () => {
    const [key, values] = any(Object.entries(LABELS));
    if (dice.chance(0.35)) return { matchLabels: { [key]: any(values) } };
    if (dice.chance(0.03)) return { matchExpressions: [{ key, operator: dice.pick('In', 'Has') }] };
    const operator = dice.pick('In', 'In', 'NotIn', 'NotIn', 'Exists', 'DoesNotExist');
    const listed = operator.endsWith('In') ? dice.some(values, operator === 'In' ? 2 : 1) : undefined;
    return { matchExpressions: [{ key, operator, values: listed }] };
  };
  const property = (): [string, string[]] =>
    dice.chance(0.02) ? [`${RESOURCES}total-ephemeral-storage`, MEMORY] : any(PROPERTIES);
  const propertySelector = () => ({
    matchExpressions: Array.from({ length: dice.pick(1, 1, 1, 2) }, () => {
      const [name, values] = property();
      const operator = dice.chance(0.02) ? 'In' : dice.pick('Eq', 'Ne', 'Gt', 'Ge', 'Lt', 'Le');
      return { name, operator, values: dice.chance(0.03) ? dice.pick<string[]>([], ['5 GB']) : [any(values)] };
    }),
  });
  const propertySorter = () => ({ name: property()[0], sortOrder: dice.pick('Ascending', 'Descending') });
  const required = () => ({
    clusterSelectorTerms: several(2, () => ({
      labelSelector: maybe(0.6, labelSelector),
      propertySelector: maybe(0.55, propertySelector),
      propertySorter: maybe(0.03, propertySorter),
    })),
  });
  const preferred = () =>
    several(3, () => ({
      // Small weights make the rounding of a sorter's score decide.
      weight: dice.pick(-100, -5, -1, 0, 1, 3, 20, 100),
      preference: {
        labelSelector: maybe(0.55, labelSelector),
        propertySorter: maybe(0.55, propertySorter),
        propertySelector: maybe(0.05, propertySelector),
      },
    }));
  const toleration = () => {
    const [key, value] = any(TAINTS).split('=');
    const match = dice.pick<object>({ key, value }, { key, operator: 'Equal', value }, { key, operator: 'Exists' });
    return { ...(dice.chance(0.1) ? { operator: 'Exists' } : match), effect: maybe(0.3, () => 'NoSchedule') };
  };
  const spread = () => ({
    topologyKey: dice.pick('zone', 'zone', 'zone', 'region', 'env', 'absent'),
    maxSkew: maybe(0.6, () => dice.pick(1, 1, 2)),
    whenUnsatisfiable: maybe(0.8, () => dice.pick('DoNotSchedule', 'ScheduleAnyway')),
  });
  const policy = () => {
    if (dice.chance(0.02)) return null;
    if (dice.chance(0.06)) return { placementType: 'PickFixed', clusterNames: dice.some(NAMES, dice.between(1, 4)) };
    const pickN = dice.chance(0.88);
    const clusterAffinity = {
      requiredDuringSchedulingIgnoredDuringExecution: maybe(0.5, required),
      preferredDuringSchedulingIgnoredDuringExecution: maybe(0.5, preferred),
    };
    return {
      placementType: pickN ? 'PickN' : 'PickAll',
      numberOfClusters: pickN ? dice.pick(1, 1, 2, 2, 3, 3, 4, 5) : undefined,
      affinity: Object.values(clusterAffinity).some(Boolean) ? { clusterAffinity } : undefined,
      tolerations: maybe(0.3, () => several(2, toleration)),
      topologySpreadConstraints: pickN ? maybe(0.55, () => several(2, spread)) : undefined,
    };
  };

  const members = dice.some(NAMES, dice.between(4, NAMES.length)).map(memberCase);
  const keys = ['a', 'b'].map((letter) => `${dice.chance(0.25) ? `${NAMESPACE}/` : ''}p${seed}${letter}`);
  // The trip through JSON drops what is undefined, as a recording does.
  return JSON.parse(
    JSON.stringify({ seed, members, policies: Object.fromEntries(keys.map((key) => [key, policy()])) }),
  );
}

export function memberManifest(given: MemberCase, nowMs: number): any {
  const { name, labels, taints = [], state, properties = {}, usage, collects, namespaces } = given;
  const now = new Date(nowMs).toISOString().replace(/\.\d+/, '');
  const agent = agentStatus({
    heartbeatMs: state === 'silent' ? nowMs - 600_000 : nowMs,
    joined: state === 'notJoined' ? 'False' : 'True',
    healthy: state === 'unhealthy' || state === 'wobbling' ? 'False' : 'True',
  });
  if (state === 'wobbling') agent.agentStatus[0].conditions[1].lastTransitionTime = now;
  const manifest = member(name, {
    labels,
    taints: taints.map((taint) => ({ key: taint.split('=')[0], value: taint.split('=')[1], effect: 'NoSchedule' })),
    status: {
      ...(state !== 'noAgent' && agent),
      conditions: collects ? [condition('NamespaceCollectionSucceeded', collects)] : [],
      properties: Object.fromEntries(
        Object.entries(properties).map(([key, value]) => [key, { value, observationTime: now }]),
      ),
      resourceUsage: usage,
      namespaces: namespaces && Object.fromEntries(namespaces.map((each) => [each, ''])),
    },
  });
  if (state === 'leaving') Object.assign(manifest.metadata, { deletionTimestamp: now, finalizers: [HOLD] });
  return manifest;
}

/** The External strategy keeps KubeFleet's rollout away from the bindings, so that only its scheduler writes them. */
export function placementManifest(key: string, policy: object | null): any {
  const manifest = placement(key, policy ?? undefined);
  const selected = key.includes('/')
    ? { group: '', kind: 'ConfigMap' }
    : { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole' };
  manifest.spec.resourceSelectors = [{ ...selected, version: 'v1', name: 'nothing' }];
  manifest.spec.strategy = { type: 'External' };
  return manifest;
}
