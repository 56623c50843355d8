import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { planDrain } from '#fleet/plan/planner';
import { planRebalance } from '#fleet/rebalance/rebalancer';
import { PLACEMENT_LABEL, REPLACEMENT_LABEL } from '#kubefleet/kinds';
import { CORDON } from '#kubefleet/taints';
import { fleetOf, ledger, live, NOW, silent } from '#testing/fleet-of';
import * as make from '#testing/objects';
import { binding, budget, carrier, clusterNames, pickAll, pickN, placement, ZONE } from '#testing/objects';
import { said } from '#testing/said';

const plan = (manifests: any[], scope = {}, toBeDrained: string[] = []) =>
  planRebalance(fleetOf(manifests.flat(2)), scope, new Set(toBeDrained), NOW);
const app = (key: string, on: string[], policy = {}, labels = {}) => [
  placement(key, pickN(on.length, policy), labels),
  ...on.map((cluster) => binding(key, cluster)),
];
const apps = (count: number, on: string[], policy = {}) =>
  clusterNames(count, 'app').map((key) => app(key, on, policy));
const lives = (count: number) => clusterNames(count).map((name) => live(name));
const loads = ({ clusters }) => clusters.map(({ after }) => after);

const SPREAD = { topologySpreadConstraints: [{ topologyKey: ZONE, whenUnsatisfiable: 'ScheduleAnyway' }] };
const inZone = (zone: string) => ({ labelSelector: { matchLabels: { [ZONE]: zone } } });
const prefers = (zone: string) => ({
  affinity: {
    clusterAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 10, preference: inZone(zone) }] },
  },
});
const requires = (zone: string) => ({
  affinity: {
    clusterAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { clusterSelectorTerms: [inZone(zone)] } },
  },
});
const ZONED = ['a1', 'a2', 'b1', 'b2', 'c1', 'c2'];
const zoned = () => ZONED.map((name) => live(name, { labels: { [ZONE]: name[0] } }));

/** The fleet after the moves, which are checked to be possible in the order of their waves. */
function applied(workloads: { on: string[]; policy: object }[], moves) {
  const after = workloads.map((each) => ({ ...each, on: [...each.on] }));
  for (const { placement: key, from, to } of moves) {
    const { on } = after[Number(key.slice(1))]!;
    expect([on.includes(from), on.includes(to)]).toEqual([true, false]);
    on[on.indexOf(from)] = to;
  }
  return after;
}
const manifestsOf = (workloads) => [zoned(), workloads.map(({ on, policy }, index) => app(`p${index}`, on, policy))];
const workloadsOf = (...policies: object[]) =>
  fc.array(
    fc.record({
      on: fc.shuffledSubarray(ZONED.slice(0, 5), { minLength: 1, maxLength: 3 }),
      policy: fc.constantFrom(...policies),
    }),
    { maxLength: 14, size: 'max' },
  );

test('with no policy in the way, it ends even by the fewest moves', () => {
  fc.assert(
    fc.property(workloadsOf({}), (workloads) => {
      const result = plan(manifestsOf(workloads));
      const before = result.clusters.map((each) => each.before).sort((a, b) => b - a);
      const total = workloads.flatMap(({ on }) => on).length;
      const even = before.map((_, index) => Math.floor(total / 6) + Number(index < total % 6));
      expect(loads(result).sort((a, b) => b - a)).toEqual(even);
      expect(result.moves).toHaveLength(before.reduce((sum, load, index) => sum + Math.max(0, load - even[index]!), 0));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('whatever the policies, no copy ends up worse off or moves twice, and a second run moves nothing', () => {
  let moved = 0;
  fc.assert(
    fc.property(workloadsOf({}, SPREAD, prefers('a'), prefers('b'), requires('a')), (workloads) => {
      const { moves } = plan(manifestsOf(workloads));
      moved += moves.length;
      const after = applied(workloads, moves);
      for (const [index, { on, policy }] of after.entries()) {
        const zonesOf = (clusters: string[]) => clusters.map((name) => name[0]);
        const [was, is] = [zonesOf(workloads[index]!.on), zonesOf(on)];
        if (policy === SPREAD) expect(new Set(is).size).toBeGreaterThanOrEqual(new Set(was).size);
        const zone = /zone":"(\w)"/.exec(JSON.stringify(policy))?.[1];
        expect(is.filter((each) => each === zone).length).toBeGreaterThanOrEqual(
          was.filter((each) => each === zone).length,
        );
        const own = moves.filter((move) => move.placement === `p${index}`);
        expect(own).toHaveLength(on.filter((name) => !workloads[index]!.on.includes(name)).length);
      }
      expect(plan(manifestsOf(after)).moves).toEqual([]);
    }),
    { seed: 1, numRuns: Number(process.env.REBALANCE_RUNS ?? 150) },
  );
  expect(moved).toBeGreaterThan(200);
});

test('it counts and moves only the selected PickN copies, among the selected clusters', () => {
  const manifests = [
    zoned(),
    [placement('all', pickAll()), binding('all', 'a1'), apps(3, ['a1'])],
    ['w1', 'w2'].map((key) => app(key, ['a1'], {}, { tier: 'web' })),
  ];
  const scope = {
    clusterSelector: { matchLabels: { [ZONE]: 'a' } },
    placementSelector: { matchLabels: { tier: 'web' } },
  };
  expect(plan(manifests, scope)).toEqual({
    clusters: [
      { name: 'a1', before: 2, after: 1 },
      { name: 'a2', before: 0, after: 1 },
    ],
    moves: [{ placement: 'w1', from: 'a1', to: 'a2', wave: 1 }],
    held: [],
  });
});

test('it leaves out the clusters that are out of service, or about to be', () => {
  const members = [lives(5), live('c2', { taints: [CORDON] }), silent('c3')];
  const { clusters, moves } = plan([members, apps(4, ['c1'])], {}, ['c4']);
  expect(clusters.map(({ skipped }) => skipped)).toEqual([
    undefined,
    'is cordoned',
    'is silent',
    'is about to be drained',
    undefined,
  ]);
  expect(moves.map(({ to }) => to)).toEqual(['c5', 'c5']);
});

test('a copy that a budget holds stays and is named, and another goes instead', () => {
  const held = [budget('app1', { replaceFirst: false }), budget('app2', { maxUnavailable: 0 })];
  const result = plan([lives(4), apps(3, ['c1']), held, budget('app3', { minAvailable: 1 })]);
  expect(result.moves).toEqual([{ placement: 'app3', from: 'c1', to: 'c2', wave: 1 }]);
  expect(result.held).toEqual([
    { placement: 'app1', cluster: 'c1', code: 'CannotReplace', message: said(/replaceFirst: false/) },
    { placement: 'app2', cluster: 'c1', code: 'BudgetExhausted', message: said(/budget app2/) },
  ]);
});

test('a copy that is not available stays', () => {
  const starting = clusterNames(2, 'app').map((key) => binding(key, 'c1', { conditions: make.STARTING }));
  expect(plan([lives(2), apps(2, ['c1']), starting]).moves).toEqual([]);
});

test('a move that is under way counts as done', () => {
  const old = { name: 'app1-c1', uid: 'app1-c1-uid' };
  const replacement = {
    holder: old,
    replaces: old,
    clusterName: 'c2',
    bindingName: 'app1-c2',
    at: new Date(NOW).toISOString(),
  };
  const underWay = [binding('app1', 'c2', { conditions: make.STARTING }), ledger('app1', { replacement })];
  const result = plan([lives(2), apps(3, ['c1']), underWay]);
  expect([loads(result), result.moves]).toEqual([[2, 1], []]);
});

test('the replacement that a cancelled move has left over is not counted', () => {
  const labels = { [PLACEMENT_LABEL]: 'app1', [REPLACEMENT_LABEL]: 'true' };
  const result = plan([lives(2), apps(2, ['c1']), binding('app1', 'c2', { labels, conditions: make.STARTING })]);
  expect([loads(result), result.moves]).toMatchObject([[1, 1], [{ from: 'c1', to: 'c2' }]]);
});

test('the moves of one placement take turns, and a carrier goes before what follows it', () => {
  const two = [lives(4), apps(2, ['c1', 'c2'])];
  expect(plan(two).moves.map(({ wave }) => wave)).toEqual([1, 1]);
  const twice = plan([...two, budget('app2', { replaceFirst: false })]);
  expect(twice.moves.map(({ placement: key, wave }) => [key, wave])).toEqual([
    ['app1', 1],
    ['app1', 2],
  ]);

  const team = [carrier('team', 'team', pickN(2)), binding('team', 'c1'), binding('team', 'c2')];
  const inside = clusterNames(4, 'team/api').map((key) => app(key, ['c1']));
  const pinned = clusterNames(4, 'x').map((key) => [app(key, ['c2']), budget(key, { replaceFirst: false })]);
  expect(plan([lives(3), team, inside, pinned]).moves).toEqual([
    { placement: 'team', from: 'c2', to: 'c3', wave: 1 },
    { placement: 'team/api1', from: 'c1', to: 'c3', wave: 2 },
    { placement: 'team/api2', from: 'c1', to: 'c3', wave: 2 },
  ]);
});

test("a rolling upgrade of 12 clusters moves only the first one's copies twice, and spreads them evenly", () => {
  const clusters = clusterNames(12);
  const work = clusterNames(48, 'p').map((key, index) => {
    const on = Array.from({ length: 1 + (index % 2) }, (_, copy) => clusters[((index >> 1) + copy * 5) % 12]!);
    return [app(key, on), budget(key, { minAvailable: on.length })];
  });
  const spec = { clusterNames: clusters, replaceFirst: true, holdUntilUncordoned: true };
  const { finishes, waves } = planDrain(fleetOf(lives(12), work), spec, NOW);
  const evictions = waves.flatMap((wave) => wave.evictions);
  expect([finishes, evictions.every(({ replacedFirst }) => replacedFirst), evictions.length]).toEqual([
    true,
    true,
    72 + 6,
  ]);
  const first = evictions.filter(({ cluster }) => cluster === 'c1');
  expect(new Set(first.map(({ replacement }) => replacement)).size).toBe(6);
});
