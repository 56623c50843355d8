// What an eviction would harm besides its own placement, and whether a replacement would start.
import { describe, expect, test } from '@jest/globals';
import { DRAIN } from '#api/kind';
import { ownerOf } from '#api/object';
import { assessPlacement } from '#fleet/assess';
import { planDrain } from '#fleet/plan/planner';
import { ago, fleetOf, ledger, live, NOW, placed, reservation, silent, verdictOn } from '#testing/fleet-of';
import {
  binding,
  budget,
  carrier,
  condition,
  external,
  FAILED,
  pickAll,
  pickFixed,
  pickN,
  placement,
  STARTING,
  updateRun,
  ZONE,
} from '#testing/objects';

const MEMBERS = ['a', 'b', 'c'].map((name) => live(name));
const CORDON = { key: 'cordon-key', value: 'cordon-value', effect: 'NoSchedule' };
const on = (key: string, ...clusters: string[]) => clusters.map((cluster) => binding(key, cluster));
const plan = (manifests: any[], clusterNames: string[], spec = {}) =>
  planDrain(fleetOf(MEMBERS, manifests), { clusterNames, ...spec }, NOW);
const blockersOf = ({ blockers }) => blockers.map(({ placement, code }) => `${placement ?? '-'} ${code}`).sort();

describe('the carrier of a namespace', () => {
  const TEAM = [
    MEMBERS,
    carrier('team', 'team', pickN(2)),
    on('team', 'a', 'b'),
    placement('team/api', pickN(1)),
    on('team/api', 'a'),
  ];
  const byLabel = (status?: object) => ({ ...carrier('team', undefined, pickN(2)), status });
  const selected = (name: string) => ({
    selectedResources: [{ kind: 'Namespace', version: 'v1', name }],
    conditions: [condition('ClusterResourcePlacementScheduled', 'True')],
  });
  const SECOND = [carrier('second', 'team', pickAll()), on('second', 'a')];

  test.each<[string, any[], boolean]>([
    ['with a copy inside', [], true],
    ['of any policy', [carrier('team', 'team', pickFixed('a', 'b'))], true],
    [
      'with a copy inside that is only scheduled',
      [binding('team/api', 'a', { state: 'Scheduled', conditions: [] })],
      true,
    ],
    ['with a copy inside that is leaving', [binding('team/api', 'a', { deletionTimestamp: ago(1) })], false],
    ['of another namespace', [carrier('team', 'other', pickN(2))], false],
    ['that selects it by label', [byLabel(selected('team'))], true],
    ['that selects another by label', [byLabel(selected('other'))], false],
    ['that selects by label, with no word on what', [byLabel()], true],
    ['beside another carrier', SECOND, false],
    ['beside one that has not applied', [SECOND, binding('second', 'a', { conditions: FAILED })], true],
    [
      'beside one that is being evicted',
      [SECOND, ledger('second', { reservations: [reservation('second', 'a')] })],
      true,
    ],
  ])('%s', (_case, change, waits) => {
    expect(verdictOn(fleetOf(TEAM, change), 'a', { key: 'team' }).code).toBe(waits ? 'NamespaceInUse' : 'NoBudget');
  });

  test('says what is inside, waits, goes from elsewhere, and can be forced', () => {
    const ask = (slot: string, request = {}) => verdictOn(fleetOf(TEAM), slot, { key: 'team', ...request });
    const message =
      'team is the last carrier of the namespace team on a, where team/api has a copy that would be deleted with it; evict what is inside first';
    expect(ask('a', { waitUntilMs: Infinity })).toMatchObject({ phase: 'Waiting', message });
    expect(ask('b').granted).toBe(true);
    expect(ask('a', { force: true })).toMatchObject({
      granted: true,
      overridden: [message],
      message: expect.stringMatching(/^forced over NamespaceInUse/),
    });
    expect(assessPlacement(fleetOf(TEAM), 'team', NOW)?.allowed).toBe(1);
  });

  test('goes after what is inside it in a drain, even a PickAll placement', () => {
    const { finishes, waves } = plan(
      [
        TEAM,
        placement('team/api', pickN(2)),
        on('team/api', 'b'),
        placement('team/agent', pickAll()),
        on('team/agent', 'a', 'b'),
      ],
      ['a'],
    );
    expect([finishes, waves.map(({ evictions }) => evictions.map(({ placement }) => placement))]).toEqual([
      true,
      [['team/api'], ['team/agent'], ['team']],
    ]);
  });

  test.each([pickN(2), pickAll()])('is named beside a guarded placement inside it (%j)', (policy) => {
    const guarded = [TEAM, carrier('team', 'team', policy), budget('team/api', { minAvailable: 1 })];
    expect(blockersOf(plan(guarded, ['a']))).toEqual(['- TimedOut', 'team NamespaceInUse', 'team/api BudgetExhausted']);
  });

  test('stays with what the drain keeps, even by force', () => {
    const kept = [TEAM, placement('team/api', pickN(1), { keep: 'yes' })];
    const planned = plan(kept, ['a'], { keep: { placementSelector: { matchLabels: { keep: 'yes' } } }, force: true });
    expect([planned.waves.flatMap(({ evictions }) => evictions), blockersOf(planned)]).toEqual([
      [],
      ['team NamespaceInUse'],
    ]);
  });

  test('and a last copy inside it are said to wait for each other', () => {
    const { blockers } = plan(
      [carrier('team', 'team', pickN(1)), on('team', 'a'), placement('team/api', pickN(1)), on('team/api', 'a')],
      ['a'],
    );
    expect(blockers.slice(0, 2)).toMatchObject([
      {
        placement: 'team/api',
        code: 'NoSpareCluster',
        message: expect.stringContaining('not known to have the namespace team'),
      },
      {
        placement: 'team',
        code: 'NamespaceInUse',
        message: expect.stringMatching(/^team and team\/api wait for each other.*raise the numberOfClusters/),
      },
    ]);
  });
});

describe('a staged update run', () => {
  const WEB = [MEMBERS, external('web', pickN(2)), on('web', 'a', 'b')];

  test('holds an eviction while it runs, unless that is forced or its member is dead', () => {
    const running = [WEB, updateRun('web', 'Run')];
    expect(verdictOn(fleetOf(running), 'a')).toMatchObject({
      phase: 'Blocked',
      code: 'UpdateRunActive',
      message: expect.stringContaining('web-run'),
    });
    expect(verdictOn(fleetOf(running), 'a', { force: true }).overridden).toHaveLength(1);
    expect(verdictOn(fleetOf(running, silent('a')), 'a').granted).toBe(true);
    expect(verdictOn(fleetOf(WEB, updateRun('shop/web', 'Run')), 'a').granted).toBe(true);
  });

  test('that cannot be listed holds only External placements', () => {
    const fleet = Object.assign(fleetOf(WEB, placed('api', pickN(1), ['a'])), { updateRunsProblem: 'no right' });
    expect([verdictOn(fleet, 'a').code, verdictOn(fleet, 'a', { key: 'api' }).code]).toEqual([
      'UpdateRunActive',
      'NoBudget',
    ]);
  });
});

describe('a drain spares the last copy', () => {
  const SOLO = [placement('web', pickN(1)), on('web', 'a')];
  const NOWHERE = ['b', 'c'].map((name) => live(name, { taints: [CORDON] }));
  const inTeam = (...clusters: string[]) => [
    carrier('team', 'team', pickFixed(...clusters)),
    on('team', ...clusters),
    placement('team/api', pickN(1)),
    on('team/api', 'a'),
  ];

  test.each<[string, any[], RegExp]>([
    ['with every other cluster cordoned', [SOLO, NOWHERE], /no other cluster can take it: .*2 are cordoned/],
    ['in the middle of a rollout', [SOLO, NOWHERE, binding('web', 'a', { conditions: STARTING })], /a holds the last/],
    ['that has failed', [SOLO, NOWHERE, binding('web', 'a', { conditions: FAILED })], /a holds the last/],
    ['under the External strategy', [SOLO, external('web', pickN(1))], /staged update run/],
    ['under a policy field that is not known', [SOLO, placement('web', pickN(1, { colour: 'red' }))], /colour/],
    [
      'where the scheduler would pick a cluster without its namespace',
      inTeam('b'),
      /replace it on c, which is not known to have the namespace team/,
    ],
  ])('%s', (_case, manifests, why) => {
    const { finishes, blockers } = plan(manifests, ['a']);
    expect([finishes, blockers[0]]).toMatchObject([
      false,
      { code: 'NoSpareCluster', message: expect.stringMatching(why) },
    ]);
  });

  test('and takes it where a replacement would start', () => {
    expect([plan(SOLO, ['a']).finishes, plan(inTeam('c'), ['a']).finishes]).toEqual([true, true]);
  });
});

describe('a plan', () => {
  test('names what a hard spread leaves short', () => {
    const members = ['east', 'north', 'west', 'west2'].map((name) =>
      live(name, { labels: { [ZONE]: name.slice(0, 4) } }),
    );
    const spread = {
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' }],
    };
    const fleet = fleetOf(
      members,
      placement('web', pickN(3, spread)),
      on('web', 'east', 'north', 'west'),
      budget('web', { maxUnavailable: 1 }),
    );
    const one = planDrain(fleet, { clusterNames: ['east'] }, NOW);
    expect(one).toMatchObject({
      finishes: true,
      shortfalls: [{ placement: 'web', expected: 3, available: 2, message: expect.stringContaining('spread') }],
    });
    expect(planDrain(fleet, { clusterNames: ['east', 'north'] }, NOW).finishes).toBe(false);
  });

  test('knows that an External replacement is not delivered', () => {
    const { shortfalls, assumptions } = plan([external('web', pickN(2)), on('web', 'a', 'b')], ['a']);
    expect([shortfalls[0]?.message, assumptions.at(-1)]).toEqual([
      expect.stringMatching(/1 of 2 .*not placed yet.*External/),
      expect.stringContaining('External'),
    ]);
  });

  test('cordons at once, and then waits until every window is open', () => {
    const windowed = (name: string, schedule: string, durationMinutes: number) =>
      budget(name, { placementName: 'web', windows: [{ schedule, durationMinutes }] });
    const manifests = [
      placement('web', pickN(2)),
      on('web', 'a', 'b'),
      windowed('long', '0 13 * * *', 600),
      windowed('short', '0 20 * * *', 60),
    ];
    expect(verdictOn(fleetOf(MEMBERS, manifests), 'a').message).toContain('all are next open at 2026-03-04T20:00:00Z');
    expect(plan(manifests, ['a'], { timeoutSeconds: 86_400 }).waves).toMatchObject([
      { cordon: ['a'], evictions: [] },
      { notBefore: '2026-03-04T20:00:00.000Z', cordon: [], evictions: [{ placement: 'web' }] },
    ]);
    const never = verdictOn(fleetOf(MEMBERS, manifests, windowed('short', '0 2 * * *', 60)), 'a');
    expect(never.message).toMatch(/never open together/);
  });

  test('names an earlier cordon, and lifts it unless told to keep it', () => {
    const cordoned = live('a', { taints: [CORDON] });
    cordoned.metadata.annotations = {
      'unmoor.dev/cordoned-by': 'cordon-x',
      'unmoor.dev/cordon-reason': 'bad disks',
      'unmoor.dev/signed': `1 ${ago(60)}`,
    };
    const [lifting, keeping] = [undefined, true].map((cordons) =>
      plan([cordoned], ['a', 'b'], { holdUntilUncordoned: true, keep: { cordons } }),
    );
    expect(lifting!.clusters.map(({ earlierCordon }) => earlierCordon)).toEqual([
      'by drain cordon-x at 2026-03-04T11:59:00Z, with the reason "bad disks"',
      undefined,
    ]);
    expect([lifting, keeping].map((each) => [each!.finishes, each!.waves.flatMap(({ uncordon }) => uncordon)])).toEqual(
      [
        [true, ['a', 'b']],
        [true, ['b']],
      ],
    );
  });
});

test('a request that has outlived its wait is not granted, even by force', () => {
  const ask = (request: object) => verdictOn(fleetOf(placed('web', pickN(2), ['a', 'b'])), 'a', request);
  expect(
    [{ waitUntilMs: NOW - 999 }, { waitUntilMs: NOW - 1000 }, { waitUntilMs: NOW - 1000, force: true }].map(
      (request) => ask(request).code,
    ),
  ).toEqual(['NoBudget', 'TimedOut', 'TimedOut']);
});

test('an owner of the same kind in another API group is not ours', () => {
  const ownedBy = (apiVersion: string): any => ({
    metadata: { ownerReferences: [{ apiVersion, kind: 'ClusterDrain', name: 'd', uid: 'u' }] },
  });
  expect(
    ['unmoor.dev/v1', 'example.com/v1beta1', 'v1'].map((apiVersion) => ownerOf(ownedBy(apiVersion), DRAIN)?.name),
  ).toEqual(['d', undefined, undefined]);
});
