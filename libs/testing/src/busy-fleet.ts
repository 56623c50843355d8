// Twelve clusters in three zones under many placements, and an outsider's check that their budgets are kept.
import { BINDING } from '#kubefleet/kinds';
import type { Store } from '#store/port';
import { witness } from './binding-witness.js';
import {
  binding,
  budget,
  CLEANUP,
  clusterNames,
  kubeFleetBudget,
  member,
  pickAll,
  pickFixed,
  pickN,
  placement,
  ZONE,
} from './objects.js';

/** a1 to c4. The letter is the zone. */
const TWELVE = ['a', 'b', 'c'].flatMap((zone) => clusterNames(4, zone));
/** Two of each zone. */
export const SIX = TWELVE.filter((name) => /[12]$/.test(name));

/** Without this the scheduler puts every replacement in the last zone, where a zone budget then holds them. */
const OVER_ZONES = { topologySpreadConstraints: [{ topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway' }] };

const SORTS = [
  { copies: 3, floor: 2, guard: (name) => budget(name, { maxUnavailable: 1 }) },
  { copies: 4, floor: 3, guard: (name) => budget(name, { minAvailable: '75%' }) },
  { copies: 2, floor: 1, guard: (name) => kubeFleetBudget(name, { minAvailable: 1 }) },
  {
    copies: 3,
    floor: 1,
    zonal: true,
    guard: (name) => budget(name, { maxUnavailable: '50%', zones: { topologyKey: ZONE } }),
  },
  { copies: 2, floor: 0, guard: () => [] },
];

export function busyFleet(size: number) {
  const spread = clusterNames(4, '').flatMap((number) => ['a', 'b', 'c'].map((zone) => zone + number));
  const workloads = clusterNames(size - 3, 'p').map((name, index) => {
    const { copies, guard, ...rule } = SORTS[index % SORTS.length]!;
    const clusters = Array.from({ length: copies }, (_, copy) => spread[(index + copy) % 12]!);
    return { name, policy: pickN(copies, rule.zonal ? OVER_ZONES : {}), clusters, guard: guard(name), ...rule };
  });
  workloads.push(
    { name: 'agents', policy: pickAll(), clusters: TWELVE, floor: 6, guard: budget('agents', { minAvailable: 6 }) },
    { name: 'namespaces', policy: pickAll(), clusters: TWELVE, floor: 0, guard: [] },
    {
      name: 'fixed',
      policy: pickFixed('a3', 'b3'),
      clusters: ['a3', 'b3'],
      floor: 2,
      guard: budget('fixed', { maxUnavailable: 0 }),
    },
  );
  const manifests = [
    ...TWELVE.map((name) => member(name, { labels: { [ZONE]: name[0] } })),
    ...workloads.map(({ name, policy }) => placement(name, policy)),
    ...workloads.flatMap(({ name, clusters }) =>
      clusters.map((cluster) => binding(name, cluster, { finalizers: [CLEANUP] })),
    ),
    ...workloads.flatMap(({ guard }) => guard).sort((a, b) => a.kind.localeCompare(b.kind)),
  ];

  /** Notes what is broken, and how many deletions it has checked. */
  async function guard(store: Pick<Store, 'list' | 'watch'>) {
    const found = { broken: [] as string[], deletions: 0 };
    const ownerOf = (each) => each.metadata.labels['kubernetes-fleet.io/parent-CRP'];
    const serves = (each) =>
      !each.metadata.deletionTimestamp &&
      each.status?.conditions?.some(({ type, status }) => type === 'Available' && status === 'True');
    /** By placement, the zones that have lost a copy since it was last whole. */
    const lost = new Map<string, Set<string>>();
    const { stop } = await witness(store, BINDING, (all, now, before) => {
      const { name, floor, clusters, zonal } = workloads.find((each) => each.name === ownerOf(now ?? before))!;
      const serving = [...all.values()].filter((each) => ownerOf(each) === name && serves(each));
      if (serving.length >= clusters.length) lost.delete(name);
      if (!before || !serves(before) || (now && serves(now))) return;
      found.deletions++;
      const zones = (lost.get(name) ?? new Set<string>()).add(before.spec.targetCluster[0]);
      lost.set(name, zones);
      if (serving.length < floor) found.broken.push(`${name} fell to ${serving.length}`);
      if (zonal && zones.size > 1) found.broken.push(`${name} lost copies in zones ${[...zones].join()}`);
    });
    return Object.assign(found, { stop });
  }

  const onSix = workloads.flatMap(({ clusters }) => clusters).filter((cluster) => SIX.includes(cluster)).length;
  return { manifests, guard, onSix };
}
