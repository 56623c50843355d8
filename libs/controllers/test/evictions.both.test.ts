import { describe, expect, test } from '@jest/globals';
import { ApiError } from '#api/errors';
import { BUDGET, EVICTION, LEDGER } from '#api/kind';
import { BINDING, PLACEMENT } from '#kubefleet/kinds';
import { listAll } from '#store/port';
import { eventually } from '#testing/eventually';
import {
  binding,
  budget,
  CLEANUP,
  clusterNames,
  eviction,
  kubeFleetBudget,
  member,
  pickFixed,
  pickN,
  STARTING,
} from '#testing/objects';
import { placed, runtime, silentMember, useHub } from '#testing/test-hub';

const hub = useHub();
const THREE = clusterNames(3);
const TEN = clusterNames(10);

const conditionsOf = (status) => Object.fromEntries(status.conditions.map((each) => [each.type, each.status]));
const phasesOf = async (names: string[]) =>
  (await Promise.all(names.map((name) => hub.status(name)))).map(({ phase }) => phase);
const reservations = async () => (await listAll(hub.store, LEDGER)).flatMap(({ spec }) => spec.reservations ?? []);

test('an eviction within its budget deletes the binding and says why, with the numbers', async () => {
  const stored = await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }));
  const { history } = await hub.start();
  const status = await hub.evict('web', 'c1', { reason: 'kernel upgrade', requestedBy: 'ops' });

  const { name, uid } = stored.find(({ metadata }) => metadata.name === 'web-c1').metadata;
  const standing = {
    kind: 'DisruptionBudget',
    name: 'web',
    generation: 1,
    expected: 3,
    available: 3,
    required: 2,
    allowed: 1,
  };
  expect(status).toMatchObject({ phase: 'Evicted', code: 'WithinBudget', binding: { name, uid }, budgets: [standing] });
  expect(status.message).toMatch(
    /^web keeps 2 of 3 clusters available; budget web requires 2\. No taint keeps it off c1/,
  );
  expect(conditionsOf(status)).toEqual({ Valid: 'True', Executed: 'True', Finished: 'True' });
  expect(await hub.clustersOf('web')).toEqual(['c2', 'c3']);

  const refused = await hub.evict('web', 'c2');
  expect(refused).toMatchObject({ phase: 'Blocked', code: 'BudgetExhausted', budgets: [{ available: 2, allowed: 0 }] });
  expect(conditionsOf(refused)).toEqual({ Valid: 'True', Executed: 'False', Finished: 'True' });
  expect(conditionsOf(await hub.evict('api', 'c2'))).toEqual({ Valid: 'False', Finished: 'True' });

  await eventually(() =>
    expect(history.filter(({ kind }) => kind === 'ClusterEviction')).toMatchObject([
      {
        event: 'Evicted',
        placement: 'web',
        cluster: 'c1',
        reason: 'kernel upgrade',
        requestedBy: 'ops',
        budgets: [standing],
      },
      { event: 'Blocked', code: 'BudgetExhausted' },
      { event: 'Invalid', code: 'PlacementNotFound' },
    ]),
  );
  await eventually(async () => expect(await reservations()).toEqual([]));
});

// listUpTo: 0 makes even this small fleet pass the barrier by writing, as a large one does.
describe.each([
  { hubs: 1, finalizers: [], listUpTo: 25 },
  { hubs: 1, finalizers: [CLEANUP], listUpTo: 0 },
  { hubs: 2, finalizers: [], listUpTo: 0 },
  { hubs: 2, finalizers: [CLEANUP], listUpTo: 25 },
])('$hubs hubs, finalizers $finalizers, lists up to $listUpTo', ({ hubs, finalizers, listUpTo }) => {
  const start = async (clusters = TEN, maxUnavailable = 3) => {
    await hub.put(placed('web', pickN(clusters.length), clusters, { finalizers }), budget('web', { maxUnavailable }));
    for (let i = 0; i < hubs; i++) await hub.start({ listUpTo });
  };

  test('ten evictions at once against maxUnavailable 3 lose exactly three bindings', async () => {
    await start();
    const statuses = await Promise.all(TEN.map((cluster) => hub.evict('web', cluster)));
    const refused = TEN.filter((_, index) => statuses[index].code === 'BudgetExhausted');
    expect(statuses.filter(({ phase }) => phase === 'Evicted')).toHaveLength(3);
    expect(refused).toHaveLength(7);
    expect(await hub.clustersOf('web')).toEqual(refused.sort());
  });

  test('finishing the deletions lets no more through, and available replacements do', async () => {
    await start();
    await Promise.all(TEN.map((cluster) => hub.queue('web', cluster)));
    const originals = async () => (await hub.clustersOf('web')).filter((name) => TEN.includes(name));
    const settlesAt = async (count: number) => {
      await eventually(async () => expect(await originals()).toHaveLength(count));
      expect(await hub.ask('web', (await originals())[0]!)).toMatchObject({ code: 'BudgetExhausted' });
      expect(await originals()).toHaveLength(count);
    };
    await settlesAt(7);
    await hub.finishDeletions('web');
    await eventually(async () => expect(await reservations()).toEqual([]));
    await settlesAt(7);
    await hub.put(
      member('r1'),
      member('r2'),
      ['r1', 'r2'].map((name) => binding('web', name, { conditions: STARTING })),
    );
    await settlesAt(7);
    await hub.put(['r1', 'r2'].map((name) => binding('web', name)));
    await settlesAt(5);
  });

  test('two evictions of one binding spend the budget once', async () => {
    await start(THREE, 2);
    const statuses = await Promise.all([hub.evict('web', 'c1'), hub.evict('web', 'c1')]);
    const other = finalizers.length > 0 ? 'AlreadyDeleting' : 'BindingNotFound';
    expect(statuses.map(({ code }) => code).sort()).toEqual([other, 'WithinBudget']);
    expect(await hub.evict('web', 'c2')).toMatchObject({ phase: 'Evicted', budgets: [{ available: 2, allowed: 1 }] });
  });
});

describe('waiting', () => {
  const exhausted = async () => {
    await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }));
    await hub.put(binding('web', 'c3', { conditions: STARTING }));
    return hub.start();
  };

  test('the oldest goes first, whatever its name', async () => {
    await exhausted();
    const older = await hub.queue('web', 'c2', { name: 'z' });
    const createdMs = Date.parse((await hub.store.get(EVICTION, { name: older }))!.metadata.creationTimestamp);
    await eventually(() => Date.now() > createdMs + 1000);
    const younger = await hub.queue('web', 'c1', { name: 'a' });
    await hub.status(younger, 'Waiting');
    await hub.put(binding('web', 'c3'));
    await hub.status(older, 'Evicted');
    expect((await hub.status(younger, 'Waiting')).code).toBe('BudgetExhausted');
  });

  test('ends Blocked when its time runs out', async () => {
    await exhausted();
    const name = await hub.queue('web', 'c1', { waitSeconds: 3 });
    expect(conditionsOf(await hub.status(name, 'Waiting'))).toEqual({ Valid: 'True', Finished: 'False' });
    expect(await hub.status(name)).toMatchObject({ phase: 'Blocked', code: 'BudgetExhausted' });
  });

  test('deleting it cancels it', async () => {
    const { history } = await exhausted();
    const name = await hub.queue('web', 'c1');
    await hub.status(name, 'Waiting');
    await hub.store.delete(EVICTION, { name });
    await hub.put(binding('web', 'c3'));
    await eventually(async () => expect(await hub.ask('web', 'c2')).toMatchObject({ phase: 'WouldEvict' }));
    expect(await hub.clustersOf('web')).toEqual(THREE);
    await eventually(() =>
      expect(history.filter((entry) => entry.name === name).map(({ event }) => event)).toEqual([
        'Waiting',
        'Cancelled',
      ]),
    );
  });
});

test('a finished eviction is deleted after its TTL, and only if it has one', async () => {
  await hub.put(placed('web', pickN(3), THREE));
  await hub.start();
  await hub.evict('web', 'c1', { name: 'stays' });
  await hub.evict('web', 'c2', { name: 'goes', ttlSecondsAfterFinished: 0 });
  await eventually(async () =>
    expect((await listAll(hub.store, EVICTION)).map(({ metadata }) => metadata.name)).toEqual(['stays']),
  );
});

test('a dry run writes to nothing but itself', async () => {
  await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }));
  await hub.start({ listUpTo: 0 });
  await eventually(async () => (await hub.store.get(BUDGET, { name: 'web' }))?.status?.placements === 1);
  const everything = () => Promise.all([BINDING, BUDGET, LEDGER].map((kind: any) => listAll(hub.store, kind)));
  const before = await everything();
  const statuses = await Promise.all(THREE.map((cluster) => hub.ask('web', cluster)));
  expect(statuses.map(({ phase }) => phase)).toEqual(['WouldEvict', 'WouldEvict', 'WouldEvict']);
  expect(conditionsOf(statuses[0])).toEqual({ Valid: 'True', Executed: 'False', Finished: 'True' });
  expect(await everything()).toEqual(before);
});

test('force overrides the budgets and lists what it overrode', async () => {
  await hub.put(
    placed('db', pickFixed(...THREE), THREE),
    budget('db', { minAvailable: 3 }),
    kubeFleetBudget('db', { maxUnavailable: 0 }),
  );
  await hub.start();
  const status = await hub.evict('db', 'c1', { force: true, reason: 'rack on fire' });
  expect(status).toMatchObject({
    phase: 'Evicted',
    code: 'Forced',
    message: expect.stringContaining('will bring the copy back'),
  });
  expect(status.overridden).toEqual([
    expect.stringContaining('KubeFleet budget db'),
    expect.stringContaining('budget db requires 3'),
  ]);
  expect(await hub.clustersOf('db')).toEqual(['c2', 'c3']);
});

test.each([25, 0])("KubeFleet's own budget is honoured (lists up to %i)", async (listUpTo) => {
  await hub.put(placed('web', pickN(3), THREE), kubeFleetBudget('web', { minAvailable: 2 }));
  await hub.start({ listUpTo });
  const statuses = await Promise.all(THREE.map((cluster) => hub.evict('web', cluster)));
  expect(statuses.map(({ code }) => code).sort()).toEqual(['BudgetExhausted', 'BudgetExhausted', 'WithinBudget']);
});

test('a namespaced placement is apart from a cluster-scoped one of the same name', async () => {
  await hub.put(placed('web', pickN(3), THREE), placed('shop/web', pickN(3), THREE));
  await hub.put(budget('shop-web', { placementName: 'web', placementNamespace: 'shop', maxUnavailable: 1 }));
  await hub.start();
  expect(await hub.evict('shop/web', 'c1')).toMatchObject({ code: 'WithinBudget' });
  expect(await hub.evict('shop/web', 'c2')).toMatchObject({ code: 'BudgetExhausted' });
  expect(await hub.evict('web', 'c2')).toMatchObject({ code: 'NoBudget' });
  expect([await hub.clustersOf('shop/web'), await hub.clustersOf('web')]).toEqual([
    ['c2', 'c3'],
    ['c1', 'c3'],
  ]);
});

test('a silent cluster stops counting, and its own copy may go', async () => {
  await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }));
  await hub.put(silentMember('c3'));
  await hub.start();
  expect((await hub.evict('web', 'c1')).message).toContain('web has 2 of 3 clusters available (c3 is silent)');
  await hub.heartbeats('c1', 'c2');
  await eventually(async () => expect(await hub.ask('web', 'c3')).toMatchObject({ code: 'BindingFailed' }));
  expect(await hub.evict('web', 'c3')).toMatchObject({ phase: 'Evicted', code: 'BindingFailed' });
});

test('malformed objects affect no other placement', async () => {
  await hub.put(placed('web', pickN(3), THREE), placed('odd', undefined, THREE), budget('web', { maxUnavailable: 1 }));
  await hub.put(
    placed('wrong', undefined, THREE),
    kubeFleetBudget('wrong', {}),
    budget('wrong', { windows: [{ schedule: '61 * * * *', durationMinutes: 1 }] }),
  );
  await hub.put(binding('wrong', 'c1', { name: 'ownerless', labels: {} }));
  await hub.put(placed('there', pickN(2), ['c1']), binding('there', 'spoilt', { name: 'there-too' }));
  // No schema lets these two through, so they are spoilt on their way to the hub.
  await hub.put(member('spoilt'), binding('odd', 'spoilt'));
  const store = hub.intercepted(['list'], async (send) => {
    const page: any = await send();
    const spoil = (item) => (item.metadata.name.endsWith('spoilt') ? { ...item, spec: null, status: 7 } : item);
    return { ...page, items: page.items.map(spoil) };
  });
  await hub.start({ store });
  // The view holds no version of these, so nothing is decided for a placement that they concern.
  const { message } = await hub.status(await hub.queue('odd', 'c1'), 'ViewStale');
  expect(message).toContain('ClusterResourceBinding odd-spoilt cannot be read');
  expect((await hub.status(await hub.queue('there', 'c1'), 'ViewStale')).message).toContain(
    'MemberCluster spoilt cannot be read',
  );
  expect(await hub.evict('wrong', 'c1')).toMatchObject({ phase: 'Blocked', code: 'BudgetMisconfigured' });
  expect([(await hub.evict('web', 'c1')).code, (await hub.evict('web', 'c2')).code]).toEqual([
    'WithinBudget',
    'BudgetExhausted',
  ]);
});

describe('after a crash', () => {
  /** A hub whose every write fails from the chosen one on, which lands or not. */
  const crashAt = async (step: number, lands: boolean) => {
    let [writes, crashed] = [0, false];
    const store = hub.intercepted(['create', 'update', 'updateStatus', 'delete'], async (send) => {
      const write = ++writes;
      if (write < step) return send();
      if (write === step && lands) await send();
      crashed = true;
      throw new ApiError('Unavailable', 'crashed');
    });
    await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }), eviction('web', 'c1'));
    await hub.start({ store });
    await eventually(() => crashed);
    await hub.stopAll();
  };

  const STEPS = ['record', 'claim', 'delete', 'report'];
  test.each(STEPS.flatMap((name, index) => [false, true].map((lands) => ({ name, step: index + 1, lands }))))(
    'at $name (landed: $lands), the next hub finishes the eviction and grants no other',
    async ({ step, lands }) => {
      await crashAt(step, lands);
      await hub.put(eviction('web', 'c2'));
      await hub.start();
      expect(await phasesOf(['web-off-c1', 'web-off-c2'])).toEqual(['Evicted', 'Blocked']);
      expect(await hub.clustersOf('web')).toEqual(['c2', 'c3']);
      await eventually(async () => expect(await reservations()).toEqual([]));
    },
  );

  test('a replacement on the same cluster is not taken for the binding that was claimed', async () => {
    await crashAt(3, true);
    await hub.put(binding('web', 'c1'));
    await hub.start();
    expect(await hub.status('web-off-c1')).toMatchObject({ phase: 'Evicted', code: 'WithinBudget' });
    expect(await hub.clustersOf('web')).toEqual(THREE);
  });

  const lateDelete = async () => {
    const [{ copy }]: any = await reservations();
    return () => hub.store.delete(BINDING, { name: copy.name }, copy);
  };

  test("an old grant is decided again, and the frozen leader's delete can no longer land", async () => {
    await crashAt(3, false);
    const thaw = await lateDelete();
    await hub.put(budget('web', { maxUnavailable: 0 }));
    await hub.start({ runtime: { ...runtime, now: () => Date.now() + 31_000 } });
    expect(await hub.status('web-off-c1')).toMatchObject({ phase: 'Blocked', budgets: [{ generation: 2 }] });
    await expect(thaw()).rejects.toMatchObject({ reason: 'Conflict' });
    expect(await reservations()).toEqual([]);
  });

  test('a cancelled grant is fenced before its place is given to another', async () => {
    await crashAt(3, false);
    const thaw = await lateDelete();
    await hub.store.delete(EVICTION, { name: 'web-off-c1' });
    await hub.start();
    expect(await hub.evict('web', 'c2')).toMatchObject({ phase: 'Evicted' });
    await expect(thaw()).rejects.toMatchObject({ reason: 'Conflict' });
    expect(await hub.clustersOf('web')).toEqual(['c1', 'c3']);
  });
});

test("a placement's ledger goes when the placement does", async () => {
  await hub.put(placed('web', pickN(3), THREE));
  await hub.start();
  await hub.evict('web', 'c1');
  const { uid } = (await hub.store.get(PLACEMENT, { name: 'web' }))!.metadata;
  expect(await listAll(hub.store, LEDGER)).toMatchObject([{ metadata: { name: uid } }]);
  await hub.store.delete(PLACEMENT, { name: 'web' });
  await eventually(async () => expect(await listAll(hub.store, LEDGER)).toEqual([]));
});
