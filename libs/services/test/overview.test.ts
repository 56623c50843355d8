import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { Kind } from '#api/kind';
import { compareText } from '#api/words';
import { FLEET_KINDS } from '#fleet/fleet';
import { planDrain } from '#fleet/plan/planner';
import { CORDON } from '#kubefleet/taints';
import { DrainReadinessCache } from '#services/overview/drain-readiness-cache';
import { OverviewCache } from '#services/overview/overview-cache';
import { eventually } from '#testing/eventually';
import * as objects from '#testing/objects';
import { wipe } from '#testing/put';
import { placed, runtime, useHub } from '#testing/test-hub';

const { agentStatus, binding, budget, member, memberBudget, pickFixed, pickN, placement, CLEANUP, ZONE } = objects;
const hub = useHub({ inMemory: true });
const CLUSTERS = objects.clusterNames(3);

async function start(clock = runtime, store = hub.store) {
  const { cache } = await hub.start();
  // Nothing is left to time out, or Jest would wait for the surveyor to forget.
  const unhurried = { ...clock, after: (ms, task) => (ms < 1000 ? clock.after(ms, task) : () => undefined) };
  const surveyor = () =>
    new OverviewCache({ cache, runtime: unhurried, signal: new AbortController().signal }, () => false);
  const clearances = new DrainReadinessCache(
    { cache, store, runtime: clock, signal: new AbortController().signal },
    () => false,
  );
  return { cache, surveyor, clearances };
}

const sorted = (overview) =>
  Object.values<any[]>(overview).map((rows) => rows.toSorted((a, b) => compareText(a.id, b.id)));

const cluster = fc.constantFrom(...CLUSTERS);
const name = fc.constantFrom('web', 'shop/cart');
const manifest = fc.oneof(
  fc
    .tuple(cluster, fc.constantFrom('a', 'b'), fc.subarray([CORDON]), fc.constantFrom('True', 'True', 'False'))
    .map(([id, zone, taints, joined]) =>
      member(id, { labels: { [ZONE]: zone }, taints, status: agentStatus({ joined }) }),
    ),
  fc.tuple(name, fc.constantFrom(pickN(1), pickN(2), pickFixed('c1'), undefined)).map((args) => placement(...args)),
  fc
    .tuple(name, cluster, fc.constantFrom(objects.AVAILABLE, objects.AVAILABLE, objects.STARTING))
    .map(([key, id, conditions]) => binding(key, id, { conditions })),
  fc
    .tuple(name, fc.constantFrom<object>({ minAvailable: 1 }, { minAvailable: 2 }, { zones: { topologyKey: ZONE } }))
    .map((args) => budget(...args)),
  fc.integer({ min: 0, max: 1 }).map((maxUnavailable) => memberBudget('fleet', { maxUnavailable })),
);

test('after any changes, a kept overview equals a new one, and agrees with each cluster’s panel and plan', async () => {
  const { cache, surveyor, clearances } = await start();
  const kept = surveyor();
  const answers = new Set<string>();
  const steps = fc.array(fc.tuple(manifest, fc.integer({ min: 0, max: 4 })), { minLength: 25, maxLength: 25 });
  const holds = fc.asyncProperty(steps, async (changes) => {
    await wipe(hub.store);
    for (const [object, roll] of changes) {
      const kind = FLEET_KINDS.find((each) => each.kind === object.kind) as Kind;
      if (roll > 0) await hub.store.apply([{ kind, object, source: 'test' }]);
      else if (await hub.store.get(kind, object.metadata)) await hub.store.delete(kind, object.metadata);
      await Promise.all(FLEET_KINDS.map((each) => cache.passBarrier(each)));
      const check = async () => {
        const overview = await kept.overview();
        expect(sorted(overview)).toEqual(sorted(await surveyor().overview()));
        for (const each of overview.clusters) {
          expect(await clearances.of(each.id)).toMatchObject({ ...each });
          if (each.answer !== 'held' && cache.fleet.members.get(each.id)) {
            const { finishes } = planDrain(cache.fleet, { clusterNames: [each.id] }, runtime.now());
            expect([each, finishes]).toEqual([each, each.answer !== 'pinned']);
          }
          answers.add(each.answer);
        }
      };
      // The controllers may write a status between the two surveys.
      await eventually(check, { timeoutMs: 1000 });
    }
  });
  await fc.assert(holds, { seed: 8, numRuns: 25, endOnFailure: true });
  expect([...answers].sort()).toEqual(['drained', 'free', 'held', 'pinned']);
});

test('an overview is kept until something changes, and time alone can change it', async () => {
  let nowMs = Date.parse('2030-01-01T21:59:00Z');
  const windows = [{ schedule: '0 22 * * *', durationMinutes: 60 }];
  await hub.put(...placed('web', pickN(3), CLUSTERS), budget('web', { maxUnavailable: 1, windows }));
  const surveyor = (await start({ ...runtime, now: () => nowMs })).surveyor();
  const answerAfter = async (minutes: number) => {
    nowMs += minutes * 60_000;
    return (await surveyor.overview()).clusters[0]?.answer;
  };
  expect(await surveyor.overview()).toBe(await surveyor.overview());
  expect([await answerAfter(0), await answerAfter(2), await answerAfter(60)]).toEqual(['held', 'free', 'held']);
});

test.each([
  ['a member budget', [memberBudget('fleet', { minAvailable: 3 })], 'MemberBudgetExhausted'],
  [
    'a binding that is stuck deleting',
    [binding('old', 'c1', { finalizers: [CLEANUP], deletionTimestamp: '2020-01-01T00:00:00Z' })],
    'CleanupPending',
  ],
  ['a binding of no placement', [binding('stray', 'c1', { labels: {} })], 'PlacementNotFound'],
  [
    'a last copy with nowhere to go',
    [
      placement('solo', pickN(4)),
      binding('solo', 'c1'),
      ...['c2', 'c3'].map((id) => binding('solo', id, { conditions: objects.STARTING })),
    ],
    'NoSpareCluster',
  ],
  [
    'a dead member',
    [member('c1', { status: agentStatus({ heartbeatMs: 1 }) }), binding('web', 'c1', { finalizers: [CLEANUP] })],
    'MemberUnreachable',
  ],
])('%s is in the way', async (_, more, code) => {
  await hub.put(...placed('web', pickN(3), CLUSTERS));
  await hub.put(...more);
  const { surveyor, clearances } = await start({ ...runtime, now: () => Date.now() + 100_000 });
  const { answer, reasons } = await clearances.of('c1');
  expect([answer, reasons[0]?.code]).toEqual(['held', code]);
  expect((await surveyor().overview()).clusters).toContainEqual(expect.objectContaining({ id: 'c1', answer: 'held' }));
});

test('a health gate counts as open until a drain finds it closed', async () => {
  const healthGate = { http: { url: 'http://127.0.0.1:1/' }, settleSeconds: 0 };
  await hub.put(...placed('web', pickN(3), CLUSTERS), budget('web', { maxUnavailable: 1, healthGate }));
  const { surveyor, clearances } = await start();
  expect(await clearances.of('c1')).toMatchObject({ answer: 'free', reasons: [{ gated: true }] });
  await hub.put(objects.drain('out', { clusterNames: ['c1'] }));
  await eventually(async () =>
    expect(await clearances.of('c1')).toMatchObject({ answer: 'held', reasons: [{ code: 'HealthGateClosed' }] }),
  );
  expect((await surveyor().overview()).clusters.map(({ answer }) => answer)).toEqual(['held', 'free', 'free']);
});

test('a cluster is not called drained on the word of a view that has missed its uncordon', async () => {
  await hub.put(member('c1', { taints: [CORDON] }));
  expect(await (await start()).clearances.of('c1')).toMatchObject({ answer: 'drained' });
  const ahead = hub.intercepted(['get'], () => Promise.resolve(member('c1')));
  await expect((await start(runtime, ahead)).clearances.of('c1')).rejects.toThrow('has just been uncordoned');
});

test('a cluster is not called drained while a Work of an evicted copy is still there', async () => {
  await hub.put(member('c1', { taints: [CORDON] }), objects.work('web', 'c1'));
  expect(await (await start()).clearances.of('c1')).toMatchObject({
    answer: 'held',
    reasons: [{ code: 'CleanupPending', message: expect.stringContaining('web may still be running on c1') }],
  });
});
