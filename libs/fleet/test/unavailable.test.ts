// A copy that does not count as available may still be serving.
import { describe, expect, test } from '@jest/globals';
import { decide } from '#engine/decide';
import { assumeEvicted } from '#engine/ledger';
import { currentSnapshot } from '#fleet/assess';
import type { Fleet } from '#fleet/fleet';
import { BINDING } from '#kubefleet/kinds';
import { ago, fleetOf, live, NOW, placed, putIn, silent, verdictOn, watchedFleet } from '#testing/fleet-of';
import {
  available,
  AVAILABLE,
  binding,
  budget,
  clusterNames,
  FAILED,
  kubeFleetBudget,
  ONLY_DIFF,
  pickAll,
  pickFixed,
  pickN,
  placement,
  SHARD,
  STARTING,
  unapplied,
  unready,
  untracked,
  ZONE,
} from '#testing/objects';

const THREE = clusterNames(3);
const WEB = placed('web', pickN(3), THREE);
const [GOES, FAILS, STAYS] = ['WithinBudget', 'BindingFailed', 'BudgetExhausted'];
const target = (conditions) => binding('web', 'c1', { conditions });
const all = (conditions) => THREE.map((name) => binding('web', name, { conditions }));

/** The clusters that one round would evict, were all asked for at once. */
function wave(fleet: Fleet, slots = THREE): string[] {
  let snapshot = currentSnapshot(fleet, 'web', NOW);
  return slots.filter((slot) => {
    const verdict = decide(snapshot, { slot }, NOW);
    if (verdict.action === 'evict') snapshot = assumeEvicted(snapshot, verdict.target, NOW);
    return verdict.action === 'evict';
  });
}

describe('one of three copies', () => {
  // The last column is under minAvailable 3: by default, then with AllowFailed, IfHealthyBudget and AlwaysAllow.
  test.each<[string, any, string, string[]]>([
    ['has failed to apply', target(FAILED), FAILS, [STAYS, STAYS, STAYS, FAILS]],
    ['has been a pod short for ten minutes', target(unready(ago(600))), FAILS, [STAYS, STAYS, STAYS, FAILS]],
    ['has been a pod short for less', target(unready(ago(599))), GOES, [STAYS, STAYS, STAYS, GOES]],
    ['is in a rollout', target(unapplied(ago(1))), GOES, [STAYS, STAYS, STAYS, GOES]],
    [
      'failed at an older generation',
      binding('web', 'c1', { conditions: FAILED, generation: 2 }),
      GOES,
      [STAYS, STAYS, STAYS, GOES],
    ],
    ['only reports a diff', target(ONLY_DIFF), FAILS, [FAILS, FAILS, STAYS, FAILS]],
    ['is on a dead member, with a spare', [silent('c1'), live('c4')], FAILS, [FAILS, FAILS, STAYS, FAILS]],
    ['is on a dead member, with no spare', silent('c1'), FAILS, [STAYS, STAYS, STAYS, FAILS]],
    ['cannot be tracked, and is new', target(untracked(ago(59))), GOES, [STAYS, STAYS, STAYS, STAYS]],
  ])('%s', (_case, change, whenMet, whenNot) => {
    const codes = (minAvailable: number) =>
      [undefined, 'AllowFailed', 'IfHealthyBudget', 'AlwaysAllow'].map(
        (unhealthyEvictionPolicy) =>
          verdictOn(fleetOf(WEB, change, budget('web', { minAvailable, unhealthyEvictionPolicy })), 'c1').code,
      );
    expect(codes(2)).toEqual([whenMet, whenMet, whenMet, whenMet]);
    expect(codes(3)).toEqual(whenNot);
  });

  test('is looked at again when it will have failed', () => {
    const fleet = fleetOf(WEB, target(unready(ago(590))), budget('web', { minAvailable: 3 }));
    expect(verdictOn(fleet, 'c1', { waitUntilMs: Infinity })).toMatchObject({
      phase: 'Waiting',
      recheckAtMs: NOW + 10_000,
    });
  });

  test('still waits for a window, and on a count rule that cannot be read unless it serves nothing', () => {
    const closed = { windows: [{ schedule: '0 0 * * *', durationMinutes: 1 }], unhealthyEvictionPolicy: 'AlwaysAllow' };
    expect(verdictOn(fleetOf(WEB, target(FAILED), budget('web', closed)), 'c1').code).toBe('OutsideWindow');
    const unusable = [WEB, placement('web'), budget('web', { maxUnavailable: 0 })];
    expect(verdictOn(fleetOf(unusable, target(FAILED)), 'c1').code).toBe('BudgetMisconfigured');
    expect(verdictOn(fleetOf(unusable, target(ONLY_DIFF)), 'c1').code).toBe(FAILS);
  });

  test.each<[string, any, object, string]>([
    ['one that KubeFleet would keep', target([]), { maxUnavailable: 1 }, STAYS],
    ['one that KubeFleet takes for available', [silent('c1'), live('c4')], { minAvailable: 3 }, STAYS],
    ['one that only KubeFleet calls failed', target(unready(ago(5))), { minAvailable: 3 }, STAYS],
    ['one that both call failed', target(FAILED), { minAvailable: 2 }, FAILS],
    ['a budget with no number', target([]), {}, STAYS],
    ['a budget that cannot be read', target(STARTING), { maxUnavailable: 'one' }, 'BudgetMisconfigured'],
  ])("under KubeFleet's budget: %s", (_case, change, spec, code) => {
    expect(verdictOn(fleetOf(WEB, change, kubeFleetBudget('web', spec)), 'c1').code).toBe(code);
  });
});

describe('failed copies', () => {
  test.each<[object, number]>([
    [{ maxUnavailable: 1 }, 1],
    [{ minAvailable: 1 }, 2],
    [{ minAvailable: 3 }, 0],
    [{ maxUnavailable: 0 }, 0],
    [{ maxUnavailable: 1, unhealthyEvictionPolicy: 'IfHealthyBudget' }, 0],
    [{ maxUnavailable: 1, unhealthyEvictionPolicy: 'AlwaysAllow' }, 3],
  ])('go no faster than healthy ones: under %j, %i of three', (rules, going) => {
    expect(wave(fleetOf(WEB, all(unready(ago(600))), budget('web', rules)))).toHaveLength(going);
  });

  test('do not pay for a healthy one, nor does one on a silent member pay for them', () => {
    const guard = budget('web', { maxUnavailable: 1 });
    expect(wave(fleetOf(WEB, all(FAILED), target(AVAILABLE), guard))).toEqual(['c2']);
    expect(wave(fleetOf(WEB, all(FAILED), silent('c3'), guard), ['c1', 'c2'])).toEqual([]);
  });

  test('the only one stays, and the refusal names the ways out', () => {
    const fleet = fleetOf(placed('web', pickN(1), ['c1']), target(FAILED), budget('web', { minAvailable: 1 }));
    expect(verdictOn(fleet, 'c1').message).toMatch(
      /^web has 0 of 1 cluster available .* but may still be serving; repair it or roll it back, set unhealthyEvictionPolicy to AlwaysAllow, or use force$/,
    );
  });
});

describe('a copy in a rollout costs what an available one does', () => {
  const labelled = (key: string, ...values: string[]) =>
    THREE.map((name, index) => live(name, { labels: { [key]: values[index] } }));

  test('under a partition rule', () => {
    const fleet = fleetOf(
      WEB,
      labelled(SHARD, 'a', 'b', 'b'),
      target(STARTING),
      budget('web', { partitions: { topologyKey: SHARD } }),
    );
    expect(verdictOn(fleet, 'c1').message).toMatch(/c1 holds the only available copy of partition a.*replaceFirst/);
  });

  test('under a zone rule', () => {
    const rules = { zones: { topologyKey: ZONE, maxUnavailable: 1 } };
    const rolling = ['c1', 'c2'].map((name) => binding('web', name, { conditions: STARTING }));
    expect(wave(fleetOf(WEB, labelled(ZONE, 'a', 'a', 'b'), rolling, budget('web', rules)))).toEqual([]);
  });
});

describe('a copy that is too young', () => {
  test('pays for nothing, and is not free to go under AlwaysAllow', () => {
    const guard = budget('web', { maxUnavailable: 1, minReadySeconds: 60, unhealthyEvictionPolicy: 'AlwaysAllow' });
    expect(wave(fleetOf(WEB, all(available(ago(1))), guard))).toEqual([]);
    expect(wave(fleetOf(WEB, binding('web', 'c3', { conditions: available(ago(1)) }), guard))).toEqual(['c3']);
  });

  test.each([
    [undefined, 59, STAYS],
    [undefined, 60, GOES],
    [5, 4, STAYS],
    [5, 5, GOES],
  ])(
    'with unavailablePeriodSeconds %s, one that cannot be tracked and is %is old leaves another %s',
    (seconds, age, code) => {
      const web = placement('web', pickN(3));
      web.spec.strategy = { rollingUpdate: { unavailablePeriodSeconds: seconds } };
      const fleet = fleetOf(WEB, web, target(untracked(ago(age))), budget('web', { maxUnavailable: 1 }));
      const verdict = verdictOn(fleet, 'c2', { waitUntilMs: Infinity });
      expect([verdict.code, verdict.recheckAtMs]).toEqual([code, code === STAYS ? NOW + 1000 : undefined]);
    },
  );
});

describe("a dead member's copy", () => {
  test.each<[string, any[], string]>([
    ['the only one, with a spare', [placed('web', pickN(1), ['c1']), live('c2')], FAILS],
    [
      'the only one, with no spare',
      [placed('web', pickN(1), ['c1']), live('c2', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] })],
      STAYS,
    ],
    ['PickAll, available elsewhere', placed('web', pickAll(), THREE), FAILS],
    ['PickFixed, the only one', [placed('web', pickFixed('c1'), ['c1']), live('c2')], STAYS],
    ['while most members are silent', [WEB, silent('c2'), silent('c3'), live('c4'), live('c5')], STAYS],
  ])('%s', (_case, manifests, code) => {
    expect(verdictOn(fleetOf(manifests, silent('c1'), budget('web', { minAvailable: 3 })), 'c1').code).toBe(code);
  });

  test('needs a spare of its own', () => {
    const fleet = fleetOf(WEB, silent('c1'), silent('c2'), live('c4'), budget('web', { minAvailable: 3 }));
    expect(wave(fleet)).toEqual(['c1']);
  });
});

describe('the clock of a hub that watches', () => {
  const at = (ms: number) => new Date(ms).toISOString();

  test('outlasts the resets of lastTransitionTime', () => {
    const { fleet, clock } = watchedFleet(
      placed('web', pickN(3), []),
      target(unready(ago(0))),
      binding('web', 'c2', { conditions: available(ago(0)) }),
    );
    clock.nowMs += 290_000;
    putIn(fleet, target(unready(at(clock.nowMs))), binding('web', 'c2', { conditions: available(at(clock.nowMs)) }));
    expect([fleet.bindings.get('web-c1')?.failedAtMs, fleet.bindings.get('web-c2')?.servingSinceMs]).toEqual([
      NOW + 600_000,
      NOW,
    ]);
  });

  test.each<[string, (fleet: Fleet, again: any) => unknown]>([
    ['a break', (fleet, again) => putIn(fleet, target(AVAILABLE), again)],
    ['a new generation', (fleet, again) => putIn(fleet, { ...again, metadata: { ...again.metadata, generation: 2 } })],
    [
      'a list, after which a break may have been missed',
      (fleet, again) =>
        fleet.set(
          BINDING,
          again.metadata,
          { ...again, metadata: { ...again.metadata, uid: 'web-c1-uid', generation: 1 } },
          true,
        ),
    ],
    [
      'a break that the watch delivers late',
      (fleet) =>
        fleet.noteSkipped({ ...target(AVAILABLE), metadata: { name: 'web-c1', uid: 'web-c1-uid', generation: 1 } }),
    ],
  ])('starts again at %s', (_case, interrupt) => {
    const { fleet, clock } = watchedFleet(WEB, target(unready(ago(0))));
    clock.nowMs += 290_000;
    interrupt(fleet, target(unready(at(clock.nowMs))));
    expect(fleet.bindings.get('web-c1')?.failedAtMs).toBe(clock.nowMs + 600_000);
  });

  test('is not started again by a late event of an earlier binding with the same name', () => {
    const { fleet, clock } = watchedFleet(WEB, target(unready(ago(0))));
    const { failedAtMs } = fleet.bindings.get('web-c1')!;
    clock.nowMs += 290_000;
    fleet.noteSkipped({ ...target(AVAILABLE), metadata: { name: 'web-c1', uid: 'an-earlier-uid', generation: 1 } });
    expect(fleet.bindings.get('web-c1')?.failedAtMs).toBe(failedAtMs);
  });
});
