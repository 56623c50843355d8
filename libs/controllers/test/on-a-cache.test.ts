// Single parts on a view of their own, where a whole hub would hide their order or what they keep.
import { afterEach, describe, expect, test } from '@jest/globals';
import { ApiError } from '#api/errors';
import { BUDGET, DRAIN, LEDGER } from '#api/kind';
import { CordonReconciler } from '#controllers/cordons/cordon-reconciler';
import { HistoryWriter } from '#controllers/history/history-writer';
import { pendingCluster } from '#fleet/drain/advance-drain';
import { FLEET_KINDS } from '#fleet/fleet';
import { MEMBER } from '#kubefleet/kinds';
import { Cache } from '#runtime/cache';
import { listAll } from '#store/port';
import { witness } from '#testing/binding-witness';
import { eventually } from '#testing/eventually';
import { budget, clusterNames, drain, member, memberBudget } from '#testing/objects';
import { runtime, useHub } from '#testing/test-hub';

let stopping: AbortController;
afterEach(() => stopping.abort());
const hub = useHub({ inMemory: true });

async function contextOn(store = hub.store) {
  const { signal } = (stopping = new AbortController());
  const cache = new Cache({ store, runtime }, [...FLEET_KINDS, DRAIN], signal);
  void cache.run();
  await cache.whenSynced(signal);
  return { store, cache, runtime, signal };
}

describe('cordons', () => {
  const cordoned = async () =>
    (await listAll(hub.store, MEMBER)).filter(({ spec }) => spec.taints).map(({ metadata }) => metadata.name);

  async function giveTurns(name: string, names: string[]) {
    const manifest = drain(name, { clusterNames: names, cordonOnly: true });
    manifest.metadata.creationTimestamp = '2026-01-01T00:00:00Z';
    await hub.store.apply([{ kind: DRAIN, object: manifest, source: 'test' }]);
    const clusters = names.map((cluster) => ({ ...pendingCluster(cluster), phase: 'Cordoning' }));
    await hub.store.patch(DRAIN, { name }, { status: { phase: 'Draining', clusters } }, 'status');
  }

  test('250 clusters are cordoned with no more than 100 short reservations at once', async () => {
    const names = clusterNames(250);
    await hub.put(
      names.map((name) => member(name)),
      memberBudget('fleet', { maxUnavailable: '100%' }),
    );
    await giveTurns('all', names);
    let fullest: any[] = [];
    const { stop } = await witness(hub.store, LEDGER, (ledgers) => {
      for (const { spec } of ledgers.values())
        if ((spec.reservations?.length ?? 0) > fullest.length) fullest = spec.reservations!;
    });
    new CordonReconciler(await contextOn()).start();
    await eventually(async () => expect(await cordoned()).toHaveLength(250));
    await stop();
    expect(fullest).toHaveLength(100);
    expect(fullest[0].verdict).toEqual({ code: 'WithinBudget', message: 'c1 may be cordoned' });
  });

  test('of two drains of one age, the first by name gets the last slot', async () => {
    await hub.put(member('c1'), member('c2'), memberBudget('fleet', { maxUnavailable: 1 }));
    const context = await contextOn();
    await giveTurns('b', ['c1']);
    await giveTurns('a', ['c2']);
    await context.cache.passBarrier(DRAIN);
    const ages = new Set([...context.cache.drains.values()].map(({ metadata }) => metadata.creationTimestamp));
    expect(ages.size).toBe(1);
    new CordonReconciler(context).start();
    await eventually(async () => expect(await cordoned()).toEqual(['c2']));
  });

  test('a refused cordon is forgotten with its drain', async () => {
    await hub.put(member('c1'));
    await giveTurns('d', ['c1']);
    const store = hub.intercepted(['patch'], () => Promise.reject(new ApiError('Forbidden', 'denied')));
    const { refused } = new CordonReconciler(await contextOn(store)).start();
    await eventually(() => expect([...refused.keys()]).toEqual(['c1']));
    await hub.store.delete(DRAIN, { name: 'd' });
    await eventually(() => expect([...refused.keys()]).toEqual([]));
  });
});

test('callers share a list that has not begun, and never one that has', async () => {
  let replies: (() => void)[] | undefined = undefined;
  const store = hub.intercepted(['list'], async (send) => {
    const page = await send();
    if (replies) await new Promise<void>((reply) => replies!.push(reply));
    return page;
  });
  const { barrier } = (await contextOn(store)).cache.informerFor(MEMBER);
  replies = [];
  const early = [barrier.passByList(), barrier.passByList()];
  await eventually(() => replies.length > 0);
  let passed = 0;
  const late = Array.from({ length: 100 }, () => barrier.passByList().then(() => passed++));
  replies[0]!();
  await Promise.all(early);
  await eventually(() => replies.length > 1);
  expect(passed).toBe(0);
  replies[1]!();
  await Promise.all(late);
  expect(replies).toHaveLength(2);
});

test('the recorder forgets a budget that was deleted while its watch was down', async () => {
  const breaks: ((error: Error) => void)[] = [];
  const store = hub.intercepted(['watch'], (send, _method, kind) =>
    kind === BUDGET ? new Promise((_, reject) => breaks.push(reject)) : send(),
  );
  const listAgain = async () => (await eventually(() => breaks.pop()))!(new ApiError('Expired', 'too old'));
  const recorder: any = new HistoryWriter(await contextOn(store), { append: () => Promise.resolve() });
  await hub.put(budget('web', { minAvailable: 1 }));
  await listAgain();
  await eventually(() => expect(recorder.last.size).toBe(1));
  await hub.store.delete(BUDGET, { name: 'web' });
  await listAgain();
  await eventually(() => expect(recorder.last.size).toBe(0));
});
