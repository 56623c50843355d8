import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { BINDING } from '#kubefleet/kinds';
import { connectKubernetes } from '#store/kubernetes/store';
import { HUB_USER } from '#testing/api-server';
import { startDelayingProxy } from '#testing/delaying-proxy';
import { eventually } from '#testing/eventually';
import {
  agentStatus,
  binding,
  budget,
  carrier,
  clusterNames,
  drain,
  external,
  updateRun,
  eviction,
  kubeFleetBudget,
  member,
  pickN,
  placement,
  STARTING,
} from '#testing/objects';
import { placed, useHub } from '#testing/test-hub';

const hub = useHub({ crds: ['unmoor', 'small-kubefleet'] });
const THREE = clusterNames(3);
let proxy, store;
beforeAll(async () => {
  proxy = await startDelayingProxy(hub.fixture.api);
  store = await connectKubernetes({
    kubeconfig: hub.fixture.api.writeKubeconfig({ user: HUB_USER, server: proxy.url }),
  });
});
afterEach(() => proxy.reset());
afterAll(async () => {
  await store.close();
  await proxy.stop();
});

/** The hub hears of evictions at once, and of nothing else. */
const allButEvictions = ({ path }) => !path.includes('clusterevictions');

const CHANGES: [string, () => Promise<unknown>][] = [
  ['a budget created', () => hub.put(budget('strict', { placementName: 'web', minAvailable: 3 }))],
  ['a budget tightened', () => hub.put(budget('web', { maxUnavailable: 0 }))],
  ["one of KubeFleet's budgets created", () => hub.put(kubeFleetBudget('web', { minAvailable: 3 }))],
  ['a binding turned unavailable', () => hub.put(binding('web', 'c3', { conditions: STARTING }))],
  ['a binding deleted', () => hub.store.delete(BINDING, { name: 'web-c3' })],
  ['a placement grown', () => hub.put(placement('web', pickN(4)))],
  ['a member gone from the fleet', () => hub.put(member('c3', { status: agentStatus({ joined: 'False' }) }))],
];

describe.each([
  { way: 'listing', listUpTo: 25 },
  { way: 'writing', listUpTo: 0 },
])('with the watches held back, and a barrier passed by $way', ({ listUpTo }) => {
  const start = async () => {
    await hub.put(
      placed('web', pickN(3), THREE),
      budget('web', { maxUnavailable: 1 }),
      kubeFleetBudget('other', { minAvailable: 1 }),
    );
    const controllers = await hub.start({ store, listUpTo, barrierTimeoutMs: listUpTo ? undefined : 300 });
    proxy.holdWatches(allButEvictions);
    return controllers;
  };

  test.each(CHANGES)('%s just before an eviction is seen', async (_change, change) => {
    const { fleet } = await start();
    await change();
    expect([fleet.budgets.size, fleet.bindings.size]).toEqual([2, 3]);
    await hub.put(eviction('web', 'c1'));
    if (listUpTo === 0) {
      expect(await hub.status('web-off-c1', 'ViewStale')).toMatchObject({
        phase: 'Pending',
        message: expect.stringContaining('is behind'),
      });
      proxy.releaseWatches();
    }
    expect(await hub.status('web-off-c1')).toMatchObject({ phase: 'Blocked', code: 'BudgetExhausted' });
    expect(await hub.clustersOf('web')).toContain('c1');
  });

  test('a dry run sees it too, without waiting', async () => {
    await start();
    await hub.put(binding('web', 'c3', { conditions: STARTING }));
    expect(await hub.ask('web', 'c1')).toMatchObject({ code: 'BudgetExhausted' });
  });
});

test.each<[string, () => Promise<unknown>, string]>([
  [
    'a copy placed inside its namespace',
    () => hub.put(placement('team/api', pickN(1)), binding('team/api', 'c1')),
    'NamespaceInUse',
  ],
  [
    'its strategy made External, and a run started',
    () => hub.put(external('web', pickN(3)), updateRun('web', 'Run')),
    'UpdateRunActive',
  ],
])('with the watches held back, %s just before an eviction is seen', async (_change, change, code) => {
  await hub.put(placed('web', pickN(3), THREE), carrier('web', 'team', pickN(3)));
  await hub.start({ store });
  proxy.holdWatches(allButEvictions);
  await change();
  expect(await hub.evict('web', 'c1')).toMatchObject({ phase: 'Blocked', code });
});

test('a drain keeps a placement that was labelled to be kept, though its watch has not shown that yet', async () => {
  await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 0 }));
  await hub.start({ store });
  await hub.put(drain('d', { clusterNames: ['c1'], keep: { placementSelector: { matchLabels: { keep: 'yes' } } } }));
  await hub.drainStatus('d', ({ blockers }) => blockers?.length === 1);
  proxy.holdWatches(({ path }) => path.includes('/clusterresourceplacements?'));
  await hub.put(placement('web', pickN(3), { keep: 'yes' }), budget('web', { maxUnavailable: 1 }));
  expect((await hub.drainStatus('d', 'Drained')).clusters).toMatchObject([{ kept: 1, evicted: 0 }]);
  expect(await hub.clustersOf('web')).toEqual(THREE);
});

test.each(['silenceWatches', 'expireWatches', 'cutWatches'])(
  'after %s, the hub recovers and still keeps the budget',
  async (fault) => {
    await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }));
    await hub.start({ store, listUpTo: 0, barrierTimeoutMs: 500 });
    await eventually(() => proxy.openWatches() >= 12);
    proxy[fault](fault === 'silenceWatches' ? allButEvictions : undefined);
    const statuses = await Promise.all(THREE.map((cluster) => hub.evict('web', cluster)));
    expect(statuses.map(({ phase }) => phase).sort()).toEqual(['Blocked', 'Blocked', 'Evicted']);
    expect(await hub.clustersOf('web')).toHaveLength(2);
  },
);

test('a delete whose reply is lost ends Evicted, and takes nothing more', async () => {
  await hub.put(placed('web', pickN(3), THREE), budget('web', { maxUnavailable: 1 }));
  await hub.start({ store });
  proxy.loseReplies({ match: ({ method }) => method === 'DELETE' });
  expect(await hub.evict('web', 'c1')).toMatchObject({ phase: 'Evicted', code: 'WithinBudget' });
  expect(proxy.count(({ method }) => method === 'DELETE')).toBe(1);
});
