// The engine against a naive model that sees the whole truth: it remembers every eviction, and has no ledger.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { decide } from '#engine/decide';
import { entriesOf, reserve } from '#engine/ledger';
import { currentSnapshot } from '#fleet/assess';
import { ago, fleetOf, ledger, live, NOW, verdictOn } from '#testing/fleet-of';
import { AVAILABLE, binding, budget, FAILED, pickAll, pickN, placement, SHARD, STARTING, ZONE } from '#testing/objects';

const SETTINGS = { seed: 20260304, numRuns: 400 };
const count = fc.oneof(fc.nat(4), fc.constantFrom('0%', '25%', '34%', '50%', '100%'));
const rules = fc
  .tuple(
    fc.oneof(fc.constant({}), fc.record({ minAvailable: count }), fc.record({ maxUnavailable: count })),
    fc.option(fc.record({ topologyKey: fc.constant(ZONE), maxUnavailable: count }), { nil: undefined, freq: 2 }),
    fc.option(fc.record({ topologyKey: fc.constant(SHARD), maxUnavailable: count }), { nil: undefined, freq: 2 }),
    fc.constantFrom('AllowFailed', 'IfHealthyBudget', 'AlwaysAllow'),
  )
  .map(([number, zones, partitions, unhealthyEvictionPolicy]): any => ({
    ...number,
    zones,
    partitions,
    unhealthyEvictionPolicy,
  }));
const state = fc.constantFrom(
  'up',
  'up',
  'up',
  'up',
  'up',
  'up',
  'up',
  'none',
  'none',
  'starting',
  'failed',
  'leaving',
);
const cluster = fc.record({ zone: fc.constantFrom('a', 'b', 'c'), shard: fc.constantFrom('0', '1'), state });
const world = fc
  .record({
    clusters: fc.array(cluster, { minLength: 3, maxLength: 9, size: 'max' }),
    lacking: fc.constantFrom(0, 0, 0, 1, undefined),
  })
  .map(({ clusters, lacking }) => ({
    clusters: clusters.map((each, index) => ({ ...each, name: `c${index}`, state: each.state, life: 0 })),
    expected: lacking === undefined ? undefined : clusters.filter((each) => each.state !== 'none').length + lacking,
  }));
type World = typeof world extends fc.Arbitrary<infer T> ? T : never;

function manifestsOf({ clusters, expected }: World, budgets: any[]): any[] {
  const conditions = { up: AVAILABLE, leaving: AVAILABLE, starting: STARTING, failed: FAILED };
  return [
    placement('web', expected === undefined ? pickAll() : pickN(expected)),
    ...budgets.map((spec, index) => budget(`b${index}`, { placementName: 'web', ...spec })),
    ...clusters.map(({ name, zone, shard }) => live(name, { labels: { [ZONE]: zone, [SHARD]: shard } })),
    ...clusters
      .filter((each) => each.state !== 'none')
      .map(({ name, state, life }) =>
        binding('web', name, {
          uid: `${name}-${life}`,
          conditions: conditions[state],
          deletionTimestamp: state === 'leaving' ? ago(1) : undefined,
        }),
      ),
  ];
}

const scale = (value, total) => (typeof value === 'number' ? value : Math.ceil((parseInt(value) * total) / 100));

/** Whether the rules let an available copy go. `owed` lists, per rule, the evicted clusters not yet made up for. */
function naiveAllows(
  { clusters, expected }: World,
  spec,
  target,
  owed = { zone: [] as string[], shard: [] as string[] },
): boolean {
  const up = clusters.filter((each) => each.state === 'up');
  if (expected === undefined && (spec.maxUnavailable !== undefined || typeof spec.minAvailable === 'string'))
    return false;
  if (spec.minAvailable !== undefined && up.length - 1 < scale(spec.minAvailable, expected)) return false;
  if (spec.maxUnavailable !== undefined) {
    if (scale(spec.maxUnavailable, 100) === 0 || expected! - (up.length - 1) > scale(spec.maxUnavailable, expected))
      return false;
  }
  for (const [by, rule] of [
    ['zone', spec.zones],
    ['shard', spec.partitions],
  ] as const) {
    if (!rule) continue;
    const whole = up.length >= (expected ?? Infinity);
    const isDown = (each) =>
      ['starting', 'failed'].includes(each.state) ||
      (each.state === 'leaving' && !whole && !each.byUs) ||
      owed[by].includes(each.name);
    const down = clusters.filter((each) => each.state !== 'up' && isDown(each));
    const shortfall = Math.max(0, (expected ?? 0) - up.length - down.length);
    const [ownUp, ownDown] = [up, down].map((list) => list.filter((each) => each[by] === target[by]).length) as [
      number,
      number,
    ];
    const limit = scale(rule.maxUnavailable, ownUp + ownDown);
    if (by === 'zone' && (shortfall > 0 || down.length > ownDown || up.length === ownUp || ownDown + 1 > limit))
      return false;
    if (by === 'shard' && (ownUp === 1 || ownDown + shortfall + 1 > limit)) return false;
  }
  return true;
}

test('an available copy may go exactly when the naive model says so', () => {
  const outcomes = new Set<string>();
  fc.assert(
    fc.property(world, fc.array(rules, { minLength: 1, maxLength: 2 }), (given, budgets) => {
      const fleet = fleetOf(manifestsOf(given, budgets));
      for (const target of given.clusters.filter((each) => each.state === 'up')) {
        const { granted, code } = verdictOn(fleet, target.name);
        expect(granted).toBe(budgets.every((spec) => naiveAllows(given, spec, target)));
        outcomes.add(code);
      }
    }),
    SETTINGS,
  );
  expect([...outcomes].sort()).toEqual([
    'BudgetExhausted',
    'BudgetMisconfigured',
    'PartitionDisrupted',
    'WithinBudget',
    'ZoneDisrupted',
  ]);
});

test('no sequence of allowed evictions breaks a rule, whatever vanishes or comes back in between', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('evict', 'evict', 'move on', 'move on', 'lose'), fc.nat(8)), {
    minLength: 30,
    maxLength: 40,
  });
  let [granted, grantedWhileOwed] = [0, 0];
  fc.assert(
    fc.property(world, rules, steps, (start, spec, actions) => {
      const given = {
        ...start,
        clusters: start.clusters.map((each) => ({
          ...each,
          state: each.state === 'none' ? 'none' : 'up',
          byUs: false,
        })),
      };
      const owed = { zone: [] as string[], shard: [] as string[] };
      const named = (name: string) => given.clusters.find((each) => each.name === name)!;
      let entries = {};
      for (const [action, index] of actions) {
        const target = given.clusters[index % given.clusters.length]!;
        if (action === 'lose')
          target.state = target.state === 'up' && owed.zone.length + owed.shard.length === 0 ? 'none' : target.state;
        if (action === 'move on' && target.state !== 'up') {
          if (target.state === 'none') Object.assign(target, { life: target.life + 1, byUs: false });
          target.state = { leaving: 'none', none: 'starting', starting: 'up' }[target.state]!;
          for (const by of target.state === 'up' ? (['zone', 'shard'] as const) : []) {
            const paid = owed[by].includes(target.name)
              ? target.name
              : owed[by].find((name) => named(name)[by] === target[by]);
            owed[by] = owed[by].filter((name) => name !== paid);
          }
        }
        const isWhole = () =>
          given.clusters.filter((each) => each.state === 'up').length >= (given.expected ?? Infinity);
        if (isWhole()) owed.zone = [];

        let snapshot = currentSnapshot(fleetOf(manifestsOf(given, [spec]), ledger('web', entries)), 'web', NOW);
        const verdict =
          action === 'evict' && target.state === 'up' ? decide(snapshot, { slot: target.name }, NOW) : undefined;
        if (verdict?.action === 'evict') {
          expect(naiveAllows(given, spec, target, owed)).toBe(true);
          granted++;
          if (snapshot.ledger.serving) grantedWhileOwed++;
          snapshot = reserve(
            snapshot,
            { holder: verdict.target, target: verdict.target, explanation: verdict.explanation },
            NOW,
          );
          Object.assign(target, { state: 'leaving', byUs: true });
          owed.shard.push(target.name);
          if (!isWhole()) owed.zone.push(target.name);
        }
        entries = entriesOf({ ...snapshot.ledger, reservations: [] });
      }
    }),
    SETTINGS,
  );
  expect([granted > 500, grantedWhileOwed > 100]).toEqual([true, true]);
});

test('adding a budget never allows more', () => {
  fc.assert(
    fc.property(world, fc.array(rules, { maxLength: 2 }), rules, (given, budgets, extra) => {
      const [before, after] = [budgets, [...budgets, extra]].map((specs) => fleetOf(manifestsOf(given, specs)));
      const gained = given.clusters.filter(
        ({ name }) => verdictOn(after!, name).granted && !verdictOn(before!, name).granted,
      );
      expect(gained).toEqual([]);
    }),
    SETTINGS,
  );
});

test('the order of the input never matters, down to the message', () => {
  const shuffled = fc.tuple(world, fc.array(rules, { maxLength: 3 })).chain(([given, budgets]) => {
    const manifests = manifestsOf(given, budgets);
    return fc.tuple(fc.constant(manifests), fc.shuffledSubarray(manifests, { minLength: manifests.length }));
  });
  fc.assert(
    fc.property(shuffled, (orders) => {
      const [a, b] = orders.map((manifests) => fleetOf(manifests));
      for (const slot of ['c0', 'c1', 'c2']) expect(verdictOn(b!, slot)).toEqual(verdictOn(a!, slot));
    }),
    SETTINGS,
  );
});
