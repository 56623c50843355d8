import { describe, expect, test } from '@jest/globals';
import { assessPlacement } from '#fleet/assess';
import { Fleet } from '#fleet/fleet';
import { ago, fleetOf, ledger, live, NOW, placed, putIn, reservation, silent, verdictOn } from '#testing/fleet-of';
import {
  agentStatus,
  binding,
  budget,
  clusterNames,
  FAILED,
  kubeFleetBudget,
  member,
  pickAll,
  pickFixed,
  pickN,
  placement,
  ZONE,
} from '#testing/objects';

const THREE = clusterNames(3);
const WEB = placed('web', pickN(3), THREE);
const TIGHT = budget('web', { maxUnavailable: 0 });
const leaving = (cluster: string, more = {}) => binding('web', cluster, { deletionTimestamp: ago(1), ...more });
const deleting = { ...placement('web', pickN(3)), metadata: { name: 'web', deletionTimestamp: ago(1) } };
const claim = { name: 'web-c1', uid: 'web-c1-uid', granted: { code: 'BindingFailed', message: 'as granted' } };
const RESERVED = ledger('web', { reservations: [reservation('web', 'c1')] });
const SCHEDULED = binding('web', 'c1', { state: 'Scheduled', conditions: [] });

describe('the decision table', () => {
  // Each row also meets the conditions of later rows, so the order is tested too.
  test.each<[string, any[], object, string, string, boolean]>([
    ['0, leaving', [WEB, deleting, leaving('c1')], { claim }, 'Evicted', 'BindingFailed', false],
    [
      '0, gone and replaced',
      [WEB, TIGHT, binding('web', 'c1', { uid: 'new' })],
      { claim },
      'Evicted',
      'BindingFailed',
      false,
    ],
    ['1', [binding('web', 'c1')], { force: true }, 'Invalid', 'PlacementNotFound', false],
    ['2', [deleting], { force: true }, 'Invalid', 'PlacementDeleting', false],
    ['3', [placed('web', pickN(3), ['c2'])], { force: true }, 'Invalid', 'BindingNotFound', false],
    ['4', [WEB, leaving('c1', { name: 'old' })], { force: true }, 'Invalid', 'AmbiguousBinding', true],
    ['5', [WEB, TIGHT, RESERVED, leaving('c1')], { force: true }, 'Evicted', 'AlreadyDeleting', false],
    ['6', [WEB, TIGHT, RESERVED], { force: true }, 'Pending', 'AlreadyReserved', false],
    ['7', [WEB, TIGHT, SCHEDULED], { force: true }, 'Evicted', 'Forced', false],
    ['8, Scheduled', [WEB, SCHEDULED], {}, 'Blocked', 'NotPlaced', true],
    ['8, never Bound', [WEB, binding('web', 'c1', { state: 'Unscheduled' })], {}, 'Blocked', 'NotPlaced', true],
    ['9', [WEB, budget('other', { maxUnavailable: 0 })], {}, 'Evicted', 'NoBudget', false],
    [
      '10',
      [WEB, placement('web'), budget('a', { placementName: 'web', minAvailable: 9 }), TIGHT],
      {},
      'Blocked',
      'BudgetMisconfigured',
      false,
    ],
    ['11', [WEB, TIGHT], {}, 'Blocked', 'BudgetExhausted', true],
    ['12', [WEB, budget('web', { maxUnavailable: 1 })], {}, 'Evicted', 'WithinBudget', false],
    [
      '12, failed',
      [WEB, budget('web', { maxUnavailable: 1 }), binding('web', 'c1', { conditions: FAILED })],
      {},
      'Evicted',
      'BindingFailed',
      false,
    ],
  ])('row %s', (_row, manifests, request, phase, code, waits) => {
    const fleet = fleetOf(manifests);
    const deletes = ['Forced', 'NoBudget', 'WithinBudget', 'BindingFailed'].includes(code) && !('claim' in request);
    const verdict = verdictOn(fleet, 'c1', request);
    expect([verdict.phase, verdict.code, verdict.granted]).toEqual([phase, code, deletes]);
    expect(verdictOn(fleet, 'c1', { ...request, waitUntilMs: NOW + 1 })).toMatchObject({
      phase: waits ? 'Waiting' : phase,
      code,
    });
    expect(verdictOn(fleet, 'c1', { ...request, waitUntilMs: NOW })).toMatchObject({ phase, code });
    if ('claim' in request) return;
    const dry = verdictOn(fleet, 'c1', { ...request, dryRun: true });
    expect([dry.phase, dry.code, dry.granted]).toEqual([phase === 'Evicted' ? 'WouldEvict' : phase, code, false]);
  });

  test('row 11 reports the first code that applies, and names the other budgets that refuse', () => {
    const order = [
      ['BudgetExhausted', { minAvailable: 3 }],
      ['TopologyUnknown', { zones: { topologyKey: 'absent' } }],
      ['ZoneDisrupted', { zones: { topologyKey: 'same' } }],
      ['PartitionDisrupted', { partitions: { topologyKey: 'same', maxUnavailable: 0 } }],
      ['OutsideWindow', { windows: [{ schedule: '0 0 * * *', durationMinutes: 1 }] }],
      ['HealthGateClosed', { healthGate: { http: { url: 'http://gate.invalid' } } }],
    ] as const;
    const members = THREE.map((name) => live(name, { labels: { same: 'x' } }));
    const readings = new Map([['DisruptionBudget:b4', { open: false, message: 'red' }]]);
    const budgets = order.map(([, rules], index) => budget(`b${9 - index}`, { placementName: 'web', ...rules }));
    const verdicts = order.map((_, index) =>
      verdictOn(fleetOf(WEB, members, budgets.slice(index)), 'c1', { readings }),
    );
    expect(verdicts.map(({ code }) => code)).toEqual(order.map(([code]) => code));
    expect(verdicts[4]!.message).toMatch(/Also refused by budget b4 \(HealthGateClosed\)$/);
  });

  test('a thousand budgets make a decision no larger than 32, with the one that refuses among them', () => {
    const many = clusterNames(1000, 'a').map((name) => budget(name, { placementName: 'web', minAvailable: 0 }));
    const { budgets } = verdictOn(fleetOf(WEB, many, TIGHT), 'c1');
    expect([budgets!.length, budgets![0]!.name]).toEqual([32, 'web']);
  });

  test('a refusal gives the numbers and the way out', () => {
    expect(verdictOn(fleetOf(WEB, leaving('c3'), budget('web', { maxUnavailable: 1 })), 'c1')).toMatchObject({
      message:
        'web has 2 of 3 clusters available (c3 is leaving) and budget web requires 2; 1 more must become available',
      budgets: [
        { kind: 'DisruptionBudget', name: 'web', generation: 1, expected: 3, available: 2, required: 2, allowed: 0 },
      ],
    });
  });
});

describe('each policy with each form of budget, on five available copies', () => {
  const FIVE = clusterNames(5);
  const FORMS: [object, number, number][] = [
    [{ minAvailable: 0 }, 0, 5],
    [{ minAvailable: 4 }, 4, 1],
    [{ minAvailable: 7 }, 7, 0],
    [{ minAvailable: '50%' }, 3, 2],
    [{ minAvailable: '100%' }, 5, 0],
    [{ maxUnavailable: 0 }, 5, 0],
    [{ maxUnavailable: 2 }, 3, 2],
    [{ maxUnavailable: 9 }, 0, 5],
    [{ maxUnavailable: '0%' }, 5, 0],
    [{ maxUnavailable: '21%' }, 3, 2],
    [{ maxUnavailable: '100%' }, 0, 5],
  ];
  const POLICIES = { PickN: pickN(5), PickFixed: pickFixed(...FIVE, 'c1'), PickAll: pickAll(), 'no policy': undefined };

  describe.each(Object.entries(POLICIES))('%s', (name, policy) => {
    test.each(FORMS)('%j', (rules: any, required, allowed) => {
      for (const guard of [budget('web', rules), kubeFleetBudget('web', rules)]) {
        const verdict = verdictOn(fleetOf(placed('web', policy, FIVE), guard), 'c1');
        const hasTarget = name === 'PickN' || name === 'PickFixed';
        if (hasTarget || typeof rules.minAvailable === 'number') {
          expect(verdict).toMatchObject({
            code: allowed ? 'WithinBudget' : 'BudgetExhausted',
            budgets: [{ available: 5, required, allowed }],
          });
          expect(verdict.budgets![0]!.expected).toBe(hasTarget ? 5 : undefined);
        } else {
          expect(verdict).toMatchObject({
            code: 'BudgetMisconfigured',
            message: expect.stringContaining('use a whole minAvailable'),
          });
        }
      }
    });
  });

  test('expected comes from the policy, so a vanished binding still counts as lost', () => {
    const verdict = verdictOn(
      fleetOf(placed('web', pickN(3), ['c1', 'c2']), budget('web', { maxUnavailable: 1 })),
      'c1',
    );
    expect(verdict.message).toMatch(/^web has 2 of 3 clusters available \(1 is missing\)/);
  });

  test('maxUnavailable 0 allows nothing even with a copy to spare', () => {
    expect(verdictOn(fleetOf(placed('web', pickN(2), THREE), TIGHT), 'c1')).toMatchObject({
      code: 'BudgetExhausted',
      budgets: [{ allowed: 0 }],
    });
  });
});

describe('what counts as available', () => {
  const unhealthyFor = (seconds: number) => {
    const status = agentStatus({ heartbeatMs: NOW, healthy: 'False' });
    status.agentStatus[0].conditions[1].lastTransitionTime = ago(seconds);
    return member('c3', { status });
  };
  const availableIn = (fleet: Fleet, slot = 'c1') =>
    verdictOn(putIn(fleet, budget('web', { minAvailable: 0 })), slot).budgets![0]!.available;
  const unscheduled = (cluster: string) =>
    binding('web', cluster, {
      state: 'Unscheduled',
      annotations: { 'kubernetes-fleet.io/previous-binding-state': 'Bound' },
    });

  test.each<[string, any, number]>([
    ['a condition of an older generation', binding('web', 'c3', { generation: 2 }), 2],
    ['a binding being deleted', leaving('c3'), 2],
    ['a reserved binding', ledger('web', { reservations: [reservation('web', 'c3')] }), 2],
    ['a second binding on one cluster', binding('web', 'c3', { name: 'twin' }), 3],
    ['a binding on no member', binding('web', 'c4'), 3],
    ['a member that is leaving', { ...live('c3'), metadata: { name: 'c3', deletionTimestamp: ago(1) } }, 2],
    ['a heartbeat five minutes old', member('c3', { status: agentStatus({ heartbeatMs: NOW - 300_000 }) }), 3],
    ['an older heartbeat', silent('c3'), 2],
    ['a member with no status', { ...live('c3'), status: undefined }, 2],
    ['a member that has not joined', member('c3', { status: agentStatus({ heartbeatMs: NOW, joined: 'False' }) }), 2],
    ['a member unhealthy for a moment', unhealthyFor(299), 3],
    ['a member unhealthy for over five minutes', unhealthyFor(301), 2],
    ['an Unscheduled binding that still serves', unscheduled('c3'), 3],
  ])('with %s', (_case, change, available) => {
    expect(availableIn(fleetOf(WEB, change))).toBe(available);
  });

  test('the surplus of a scale-down does not pay for a copy that is to stay', () => {
    const scaledDown = [WEB, placement('web', pickN(2)), unscheduled('c3')];
    expect([availableIn(fleetOf(scaledDown)), availableIn(fleetOf(scaledDown), 'c3')]).toEqual([2, 3]);
    expect(availableIn(fleetOf(scaledDown, leaving('c2')))).toBe(1);
  });

  test('with no members at all, bindings alone decide', () => {
    expect(availableIn(fleetOf(WEB.filter(({ kind }) => kind !== 'MemberCluster')))).toBe(3);
  });

  test("an embedded hub reads yesterday's snapshot as it was, and takes a member with no status as healthy", () => {
    const fleet = putIn(
      new Fleet('embedded'),
      WEB,
      silent('c3'),
      { ...live('c2'), status: undefined },
      budget('web', { minAvailable: 0 }),
    );
    expect(verdictOn(fleet, 'c1', { nowMs: NOW + 86_400_000 }).budgets).toMatchObject([{ available: 2 }]);
  });
});

describe('which budgets apply', () => {
  const takingPart = (key: string, ...manifests: any[]) =>
    (verdictOn(fleetOf(WEB, placed('shop/web', pickN(3), THREE), manifests), 'c1', { key }).budgets ?? []).map(
      ({ name }) => name,
    );
  const all = (name: string, more = {}) => budget(name, { placementSelector: {}, maxUnavailable: 1, ...more });

  test('by name, by selector and in a namespace, all at once', () => {
    const gold = all('gold', { placementSelector: { matchLabels: { tier: 'gold' } } });
    const budgets = [
      all('every'),
      gold,
      TIGHT,
      all('shop/team'),
      all('other/rival'),
      placement('web', pickN(3), { tier: 'gold' }),
    ];
    expect(takingPart('web', budgets)).toEqual(['every', 'gold', 'web']);
    expect(takingPart('shop/web', budgets)).toEqual(['every', 'team']);
  });

  test("a team's budget stays in its namespace even if its spec names another", () => {
    const stray = budget('other/web', { placementNamespace: 'shop', maxUnavailable: 0 });
    expect([takingPart('web', stray), takingPart('shop/web', stray)]).toEqual([[], []]);
  });

  test.each<[string, any, boolean]>([
    ['nothing else', [], true],
    ['a count', TIGHT, false],
    ['a zone rule', budget('web', { zones: { topologyKey: 'z' } }), false],
    ["KubeFleet's budget", kubeFleetBudget('web', { minAvailable: 1 }), false],
    [
      'a window',
      all('night', { maxUnavailable: undefined, windows: [{ schedule: '* * * * *', durationMinutes: 1 }] }),
      true,
    ],
    ['a budget that only warns', all('trial', { enforcement: 'Warn' }), true],
    ['another fallback', all('second', { fallback: true }), true],
    ['PickAll', placement('web'), false],
    ['one expected copy', placement('web', pickN(1)), false],
  ])('a fallback beside %s', (_case, other, applies) => {
    expect(takingPart('web', all('default', { fallback: true }), other).includes('default')).toBe(applies);
  });
});

test('a copy that has been put straight back is told of once', () => {
  const back = binding('web', 'c3', { name: 'new', conditions: [] });
  expect(verdictOn(fleetOf(WEB, leaving('c3'), back, budget('web', { maxUnavailable: 1 })), 'c1').message).toContain(
    '2 of 3 clusters available (c3 is being replaced) and',
  );
});

test('headroom is that of the zone that can lose most', () => {
  const members = ['a1', 'b1', 'b2', 'c1'].map((name) => live(name, { labels: { [ZONE]: name[0] } }));
  const zonal = budget('web', { maxUnavailable: 2, zones: { topologyKey: ZONE } });
  const fleet = fleetOf(placed('web', pickN(4), ['a1', 'b1', 'b2', 'c1']), members, zonal);
  expect(assessPlacement(fleet, 'web', NOW)?.allowed).toBe(2);
});
