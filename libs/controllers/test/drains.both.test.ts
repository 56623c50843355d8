import { describe, expect, test } from '@jest/globals';
import { isFinished } from '#api/codes';
import { ApiError } from '#api/errors';
import { DRAIN, EVICTION, LEDGER, MEMBER_BUDGET } from '#api/kind';
import { planDrain } from '#fleet/plan/planner';
import { BINDING, MEMBER, WORK } from '#kubefleet/kinds';
import { loadFleet } from '#services/load-fleet';
import { listAll } from '#store/port';
import { witness } from '#testing/binding-witness';
import { busyFleet, SIX } from '#testing/busy-fleet';
import { eventually } from '#testing/eventually';
import {
  agentStatus,
  binding,
  budget,
  CLEANUP,
  clusterNames,
  drain,
  member,
  memberBudget,
  pickAll,
  pickFixed,
  pickN,
  placement,
  ZONE,
} from '#testing/objects';
import { placed, silentMember, useHub } from '#testing/test-hub';

const hub = useHub();
const THREE = clusterNames(3);
const CORDON = { key: 'cordon-key', value: 'cordon-value', effect: 'NoSchedule' };
const HELD = { finalizers: [CLEANUP] };

const file = (name: string, clusterNames: string[], spec = {}) => hub.put(drain(name, { clusterNames, ...spec }));
const edit = (name: string, spec: object) => hub.store.patch(DRAIN, { name }, { spec });
const uncordon = (name: string) => hub.store.patch(MEMBER, { name }, { spec: { taints: null } });
const cordoned = async () =>
  (await listAll(hub.store, MEMBER)).filter(({ spec }) => spec.taints?.length).map(({ metadata }) => metadata.name);
const unfinished = async () => (await listAll(hub.store, EVICTION)).filter((each) => !isFinished(each));
const blockersOf = ({ blockers = [] }: any) =>
  blockers.map(({ placement, code }) => `${placement ?? '-'} ${code}`).sort();
const blockedBy = (code: string) => (status) => status.blockers?.some((blocker) => blocker.code === code) ?? false;
const plan = async (clusterNames: string[], spec = {}) =>
  planDrain(await loadFleet(hub.store), { clusterNames, ...spec }, Date.now());

test('6 of 12 clusters under 200 placements drain with no budget broken', async () => {
  const { manifests, guard, onSix } = busyFleet(200);
  await hub.put(manifests);
  const seen = await guard(hub.store);
  await hub.start();
  hub.simulate();
  await file('six', SIX, { maxConcurrentClusters: 6 });
  const { clusters } = await hub.drainStatus('six', 'Drained', 150_000);
  expect(clusters.reduce((sum: number, { evicted }) => sum + Number(evicted), 0)).toBeGreaterThanOrEqual(onSix);
  expect((await listAll(hub.store, BINDING)).filter(({ spec }) => SIX.includes(spec.targetCluster))).toEqual([]);
  await seen.stop();
  expect([seen.broken, seen.deletions >= onSix]).toEqual([[], true]);
}, 240_000);

test('a cluster is drained only when its bindings are really gone, and its other taints stay', async () => {
  const gpu = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };
  await hub.put(placed('web', pickN(3), THREE, HELD), placed('shop/cart', pickN(3), THREE));
  await hub.put(member('c1', { taints: [gpu] }));
  const { history } = await hub.start();
  await file('d', ['c1'], { reason: 'upgrade', requestedBy: 'ops' });
  await hub.drainStatus(
    'd',
    ({ phase, clusters: [c1] }) => phase === 'Draining' && c1.evicted === 1 && c1.waiting === 1,
  );

  await hub.put(placement('late', pickN(2)), binding('late', 'c1'), binding('late', 'c2'));
  await eventually(async () => expect(await hub.clustersOf('late')).toEqual(['c2']));
  await hub.finishDeletions('web');
  expect(await hub.drainStatus('d', 'Drained')).toMatchObject({
    clusters: [{ name: 'c1', phase: 'Drained', total: 3, evicted: 3, waiting: 0 }],
  });

  const selector = {
    matchLabels: { 'unmoor.dev/drain-uid': (await hub.store.get(DRAIN, { name: 'd' }))!.metadata.uid },
  };
  const { items } = await hub.store.list(EVICTION, { selector });
  expect(items.map(({ spec }) => spec.placementName).sort()).toEqual(['cart', 'late', 'web']);

  await file('again', ['c1']);
  await hub.drainStatus('again', 'Drained');
  expect((await hub.store.get(MEMBER, { name: 'c1' }))!.spec.taints).toEqual([gpu, CORDON]);
  expect(history.filter(({ event }) => event === 'Cordoned')).toMatchObject([
    { cluster: 'c1', requestedBy: 'ops', reason: 'upgrade' },
  ]);
});

test("two drains that compete for one placement's budget both finish", async () => {
  const eight = clusterNames(8);
  await hub.put(
    eight.map((name) => member(name)),
    placed('web', pickN(4), eight.slice(0, 4), HELD),
    budget('web', { maxUnavailable: 1 }),
  );
  await hub.start();
  hub.simulate();
  await Promise.all([file('odd', ['c1', 'c3']), file('even', ['c2', 'c4'], { maxConcurrentClusters: 2 })]);
  await Promise.all(['odd', 'even'].map((name) => hub.drainStatus(name, 'Drained')));
  await eventually(async () => expect(await hub.clustersOf('web')).toEqual(eight.slice(4)));
});

test('a dead zone drains without force, its members are named at once, and the replacements come up elsewhere', async () => {
  const [dead, alive] = [
    ['a1', 'a2'],
    ['b1', 'b2', 'c1', 'c2'],
  ];
  await hub.put(
    placement('db', pickN(4)),
    ['a1', 'a2', 'b1', 'c1'].map((name) => binding('db', name, HELD)),
  );
  await hub.put(
    [...dead, ...alive].map((name) =>
      (dead.includes(name) ? silentMember : member)(name, { labels: { [ZONE]: name[0] } }),
    ),
  );
  await hub.put(budget('db', { maxUnavailable: 1, zones: { topologyKey: ZONE } }));
  expect(blockersOf(await plan(dead))).toEqual(['- MemberUnreachable', '- MemberUnreachable']);
  await hub.start();
  hub.simulate();
  await hub.heartbeats(...alive);
  await hub.put(drain('zone', { clusterSelector: { matchLabels: { [ZONE]: 'a' } } }));
  const { blockers, message } = await hub.drainStatus('zone', 'Failed');
  expect(message).toContain('2 bindings evicted, of which 2 may still be running');
  expect(blockers).toMatchObject(dead.map((cluster) => ({ cluster, code: 'MemberUnreachable' })));
  await eventually(async () =>
    expect(await hub.ask('db', 'b1')).toMatchObject({ phase: 'WouldEvict', budgets: [{ available: 4 }] }),
  );
  // The bindings go, whatever the members did, and their Works stay.
  await eventually(async () => expect(await hub.bindings('db')).toHaveLength(4));
  expect(await listAll(hub.store, WORK)).toHaveLength(2);
});

describe('PickAll placements', () => {
  test('go last, once the others have finished leaving', async () => {
    await hub.put(placed('ns', pickAll(), THREE), placed('web', pickN(3), THREE, HELD));
    await hub.start();
    await file('d', ['c1']);
    await eventually(async () => expect(await hub.clustersOf('web')).toEqual(['c2', 'c3']));
    await hub.ask('ns', 'c1');
    expect(await hub.clustersOf('ns')).toEqual(THREE);
    await hub.finishDeletions('web');
    await hub.drainStatus('d', 'Drained');
  });

  test.each<[object, string, object]>([
    [{}, 'Failed', { pinned: 2, kept: 0 }],
    [{ pinned: true }, 'Drained', { pinned: 2, kept: 0 }],
    [{ pickAll: true, placementSelector: { matchLabels: { app: 'db' } } }, 'Drained', { pinned: 0, kept: 2 }],
  ])('are never evicted from under a pinned database (keep %j)', async (keep, phase, counts) => {
    await hub.put(placed('ns', pickAll(), THREE), placed('web', pickN(3), THREE));
    await hub.put(placement('shop/db', pickFixed('c1'), { app: 'db' }), binding('shop/db', 'c1'));
    await hub.start();
    await file('d', ['c1'], { keep, force: true, reason: 'even so' });
    const status = await hub.drainStatus('d', phase);
    expect(status.clusters).toMatchObject([{ ...counts, evicted: 1, total: 3 }]);
    expect(blockersOf(status)).toEqual(phase === 'Failed' ? ['ns Pinned', 'shop/db Pinned'] : []);
    expect(await hub.clustersOf('ns')).toEqual(THREE);
  });

  test('wait for a PickAll placement that lives in them, and stay if it does', async () => {
    await hub.put(
      placed('ns', pickAll(), THREE),
      placed('shop/db', pickAll(), THREE),
      budget('shop/db', { minAvailable: 3 }),
    );
    await hub.start();
    await file('d', ['c1']);
    await hub.drainStatus('d', blockedBy('BudgetExhausted'));
    await hub.put(placement('shop/db', pickAll({ tolerations: [{ operator: 'Exists' }] })));
    expect(blockersOf(await hub.drainStatus('d', 'Failed'))).toEqual(['ns Pinned', 'shop/db Pinned']);
    expect(await hub.clustersOf('ns')).toEqual(THREE);
  });

  test('stay if a pinned placement lands while they wait', async () => {
    await hub.put(placed('ns', pickAll(), THREE), budget('ns', { minAvailable: 3 }));
    await hub.start();
    await file('d', ['c1']);
    await hub.drainStatus('d', blockedBy('BudgetExhausted'));
    await hub.put(placement('shop/db', pickFixed('c1')), binding('shop/db', 'c1'), budget('ns', { minAvailable: 0 }));
    await hub.drainStatus('d', 'Failed');
    expect(await hub.clustersOf('ns')).toEqual(THREE);
  });
});

test('each thing that holds a drain up is named, plan predicts all but the finalizer, and the rest is evicted', async () => {
  const onlyC1 = {
    affinity: {
      clusterAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          clusterSelectorTerms: [{ labelSelector: { matchLabels: { gpu: 'yes' } } }],
        },
      },
    },
  };
  await hub.put(
    placed('easy', pickN(2), ['c1', 'c2']),
    placed('frozen', pickN(3), THREE),
    budget('frozen', { maxUnavailable: 0 }),
  );
  await hub.put(
    placed('lonely', pickN(1, onlyC1), ['c1']),
    placed('sticky', pickN(2), ['c1', 'c2'], { finalizers: ['example.com/never'] }),
  );
  await hub.put(
    placed('tolerant', pickN(1, { tolerations: [{ operator: 'Exists' }] }), ['c1']),
    member('c1', { labels: { gpu: 'yes' } }),
  );
  const predicted = ['- TimedOut', 'frozen BudgetExhausted', 'lonely NoSpareCluster', 'tolerant Pinned'];
  const planned = await plan(['c1']);
  expect([planned.finishes, blockersOf(planned)]).toEqual([false, predicted]);

  await hub.start();
  hub.simulate();
  await file('d', ['c1'], { maxConcurrentEvictions: 2 });
  await hub.drainStatus('d', ({ clusters: [c1], blockers }) => c1.evicted === 1 && blockers?.length >= 3);
  await eventually(async () => !(await hub.clustersOf('sticky')).includes('c1'));
  await edit('d', { timeoutSeconds: 1 });
  expect(blockersOf(await hub.drainStatus('d', 'Failed'))).toEqual([...predicted, 'sticky CleanupPending'].sort());
  await eventually(async () => expect(await unfinished()).toEqual([]));
  expect(await cordoned()).toEqual(['c1']);
});

test('of two copies on clusters drained together with no spare, one stays, budget or not', async () => {
  await hub.put(placed('web', pickN(2), ['c1', 'c2']));
  await hub.start();
  await file('d', ['c1', 'c2'], { maxConcurrentClusters: 2 });
  await hub.drainStatus('d', blockedBy('NoSpareCluster'));
  expect(await hub.clustersOf('web')).toHaveLength(1);
  await hub.put(member('c3'));
  await hub.drainStatus('d', 'Drained');
});

describe('a drain that waits on a budget', () => {
  const waiting = async (spec = {}) => {
    await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 0 }));
    await hub.start();
    await file('d', ['c1'], spec);
    await hub.drainStatus('d', blockedBy('BudgetExhausted'));
  };
  const loosen = async () => {
    await hub.put(budget('web', { maxUnavailable: 1 }));
    await hub.ask('web', 'c2');
  };

  test('stops when its cluster is uncordoned, even if the budget opens in the same instant', async () => {
    await waiting();
    await uncordon('c1');
    await loosen();
    expect(blockersOf(await hub.drainStatus('d', 'Failed'))).toEqual(['- CordonRemoved']);
    await eventually(async () => expect(await unfinished()).toEqual([]));
    expect(await hub.clustersOf('web')).toEqual(THREE);
  });

  test('stops when it is deleted, and leaves the cordon', async () => {
    await waiting();
    await hub.store.delete(DRAIN, { name: 'd' });
    await loosen();
    await eventually(async () => expect(await unfinished()).toEqual([]));
    expect([await hub.clustersOf('web'), await cordoned()]).toEqual([THREE, ['c1']]);
  });

  test('evicts nothing while paused, and goes on when it is resumed', async () => {
    await waiting();
    await edit('d', { paused: true });
    await loosen();
    await hub.drainStatus('d', 'Paused');
    expect(await hub.clustersOf('web')).toEqual(THREE);
    await edit('d', { paused: false });
    await hub.drainStatus('d', 'Drained');
  });

  test('goes through once it is forced', async () => {
    await waiting();
    await edit('d', { force: true, reason: 'out of time' });
    await hub.drainStatus('d', 'Drained');
    await eventually(async () =>
      expect(await listAll(hub.store, EVICTION)).toMatchObject([{ status: { code: 'Forced' } }]),
    );
  });

  test('names a misconfigured budget, and goes on when it is mended', async () => {
    await hub.put(placed('web', pickAll(), THREE), budget('web', { maxUnavailable: 1 }));
    await hub.start();
    await file('d', ['c1']);
    await hub.drainStatus('d', blockedBy('BudgetMisconfigured'));
    await hub.put(budget('web', { minAvailable: 2 }));
    await hub.drainStatus('d', 'Drained');
  });
});

test('refused bindings past the limit of evictions are named too', async () => {
  await hub.put(
    THREE.flatMap((name) => placed(`on-${name}`, pickN(2), ['c1', 'c2'])),
    budget('all', { placementSelector: {}, maxUnavailable: 0 }),
  );
  await hub.start();
  await file('d', ['c1'], { maxConcurrentEvictions: 1 });
  await hub.drainStatus('d', ({ blockers }) => blockers?.length === 3);
  expect(await unfinished()).toHaveLength(1);
});

test('a cordon or a delete that the API server refuses is named, and done once it is allowed', async () => {
  const forbidden = new Set(['patch', 'delete']);
  const store = hub.intercepted([...forbidden], (send, method, kind) =>
    forbidden.has(method) && (kind === MEMBER || kind === BINDING)
      ? Promise.reject(new ApiError('Forbidden', 'denied by policy'))
      : send(),
  );
  await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }));
  await hub.start({ store });
  await file('d', ['c1']);
  const refuses = (message: string) =>
    hub.drainStatus('d', ({ blockers }) => blockers?.[0].code === 'WriteRefused' && blockers[0].message === message);
  await refuses('c1 cannot be cordoned: denied by policy');
  forbidden.delete('patch');
  await refuses('binding web-c1 cannot be deleted: denied by policy');
  expect(await hub.evict('web', 'c2')).toMatchObject({ code: 'BudgetExhausted' });
  forbidden.delete('delete');
  await hub.drainStatus('d', 'Drained');
});

test('a hub that can reach no member starts no cluster', async () => {
  await hub.put(THREE.map((name) => member(name, { status: { agentStatus: [] } })));
  await hub.start();
  await file('d', THREE, { holdUntilUncordoned: true });
  expect((await hub.drainStatus('d', blockedBy('MemberUnreachable'))).phase).toBe('Pending');
  expect(await cordoned()).toEqual([]);
});

test('a drain leaves alone a cluster that it has finished, once someone has put it back in service', async () => {
  await hub.put(member('c1'), placed('stuck', pickN(2), ['c2', 'c3']), budget('stuck', { maxUnavailable: 0 }));
  await hub.start();
  await file('d', ['c1', 'c2']);
  await hub.drainStatus('d', blockedBy('BudgetExhausted'));
  await uncordon('c1');
  await hub.drainStatus('d', ({ clusters: [c1] }) => !c1.cordonedAt);
  await hub.put(
    placed('web', pickN(2), ['c1', 'c3']),
    member('c1', { taints: [CORDON] }),
    budget('stuck', { maxUnavailable: 1 }),
  );
  await hub.drainStatus('d', 'Drained');
  expect(await hub.clustersOf('web')).toEqual(['c1', 'c3']);
});

test('no more evictions are unfinished at once than the limit', async () => {
  await hub.put(
    clusterNames(8, 'p')
      .map((name) => placed(name, pickN(2), ['c1', 'c2']))
      .flat(),
  );
  let most = 0;
  const { stop } = await witness(
    hub.store,
    EVICTION,
    (all) => (most = Math.max(most, [...all.values()].filter((each) => !isFinished(each)).length)),
  );
  await hub.start();
  await file('d', ['c1'], { maxConcurrentEvictions: 3 });
  await hub.drainStatus('d', 'Drained');
  await stop();
  expect(most).toBe(3);
});

test.each([
  [{ clusterNames: ['c1', 'c11'] }, 'there is no member cluster c11; did you mean "c1"?'],
  [{ clusterSelector: { matchLabels: { env: 'prod' } } }, 'no member cluster has the labels env=prod'],
])('%j is an error and cordons nothing', async (spec, message) => {
  await hub.put(member('c1'));
  await hub.start();
  await hub.put(drain('d', spec));
  expect(await hub.drainStatus('d', 'Failed')).toMatchObject({
    message,
    conditions: [{ type: 'Valid', status: 'False' }, {}, {}],
  });
  expect(await cordoned()).toEqual([]);
  await expect(plan([], spec)).rejects.toThrow(message);
});

describe('member budgets', () => {
  const SIX_MEMBERS = clusterNames(6);

  test.each([1, 2])("two admins' drains, filed at once, never together exceed it (%i hubs)", async (hubs) => {
    await hub.put(
      SIX_MEMBERS.map((name) => member(name)),
      memberBudget('fleet', { maxUnavailable: 2 }),
    );
    let most = 0;
    const { stop } = await witness(
      hub.store,
      MEMBER,
      (all) => (most = Math.max(most, [...all.values()].filter(({ spec }) => spec.taints).length)),
    );
    for (let i = 0; i < hubs; i++) await hub.start({ listUpTo: i * 25 });
    await hub.heartbeats(...SIX_MEMBERS);
    const spec = { maxConcurrentClusters: 3, holdUntilUncordoned: true };
    await Promise.all([file('x', SIX_MEMBERS.slice(0, 3), spec), file('y', SIX_MEMBERS.slice(3), spec)]);

    const upgraded: string[] = [];
    await eventually(async () => {
      const clusters = (await listAll(hub.store, DRAIN)).flatMap(({ status }) => status?.clusters ?? []);
      const due = clusters
        .filter(({ name, phase }) => phase === 'AwaitingUncordon' && !upgraded.includes(name))
        .map(({ name }) => name);
      if (due.length === 2) await Promise.all(due.map((name) => (upgraded.push(name), uncordon(name))));
      return clusters.length === 6 && clusters.every(({ phase }) => phase === 'Drained');
    });
    await stop();
    expect([most, upgraded.sort(), await cordoned()]).toEqual([2, SIX_MEMBERS, []]);
    await eventually(async () =>
      expect((await listAll(hub.store, LEDGER)).flatMap(({ spec }) => spec.reservations ?? [])).toEqual([]),
    );
  });

  test('an unhealthy cluster is out already, and needs no second slot', async () => {
    const sick = member('c3', { status: agentStatus({ healthy: 'False' }) });
    await hub.put(member('c1'), member('c2'), sick, memberBudget('fleet', { maxUnavailable: 1 }));
    await hub.start();
    await file('d', ['c1', 'c3']);
    const { blockers } = await hub.drainStatus(
      'd',
      (status) => status.clusters[1].phase === 'Drained' && status.blockers,
    );
    const message =
      'the fleet has 2 of 3 clusters available (c3 is unhealthy) and budget fleet requires 2; 1 more must become available';
    expect(blockers).toEqual([{ cluster: 'c1', code: 'MemberBudgetExhausted', message }]);
    await eventually(async () =>
      expect((await hub.store.get(MEMBER_BUDGET, { name: 'fleet' }))!.status).toMatchObject({
        expected: 3,
        available: 2,
        required: 2,
        disruptionsAllowed: 0,
      }),
    );
    await hub.put(member('c3'));
    await hub.heartbeats('c3');
    await hub.drainStatus('d', 'Drained');
  });

  test('zones go one at a time, and a closed window lets none go', async () => {
    await hub.put(['a1', 'b1', 'a2', 'b2'].map((name) => member(name, { labels: { [ZONE]: name[0] } })));
    const leapDay = { schedule: '0 0 29 2 *', durationMinutes: 1 };
    await hub.put(memberBudget('fleet', { windows: [leapDay] }));
    await hub.start();
    await file('d', ['a1', 'b1', 'a2', 'b2'], { maxConcurrentClusters: 4, holdUntilUncordoned: true });
    await hub.drainStatus('d', blockedBy('OutsideWindow'));
    await hub.put(memberBudget('fleet', { zones: { topologyKey: ZONE, settleSeconds: 1 } }));
    expect(blockersOf(await hub.drainStatus('d', 'AwaitingUncordon'))).toEqual(['- ZoneDisrupted', '- ZoneDisrupted']);
    expect(await cordoned()).toEqual(['a1', 'a2']);
    await hub.heartbeats('a1', 'a2');
    const backMs = Date.now();
    await Promise.all(['a1', 'a2'].map(uncordon));
    const { clusters } = await hub.drainStatus('d', (status) => status.clusters[1].phase === 'AwaitingUncordon');
    expect(Date.parse(clusters[1].cordonedAt)).toBeGreaterThanOrEqual(backMs + 1000);
  });

  test('a plan gives up on windows that never overlap', async () => {
    const daily = (hour: number) =>
      memberBudget(`at-${hour}`, { windows: [{ schedule: `0 ${hour} * * *`, durationMinutes: 60 }] });
    await hub.put(member('c1'), daily(2), daily(22));
    expect(blockersOf(await plan(['c1']))).toEqual(['- OutsideWindow']);
  });

  test('a rolling upgrade starts no more clusters after one has failed', async () => {
    await hub.put(placed('db', pickFixed('c1'), ['c1']), member('c2'));
    await hub.start();
    await file('d', ['c1', 'c2'], { holdUntilUncordoned: true });
    expect((await hub.drainStatus('d', 'Failed')).clusters.map(({ phase }) => phase)).toEqual(['Failed', 'Skipped']);
    expect(await cordoned()).toEqual(['c1']);
  });
});
