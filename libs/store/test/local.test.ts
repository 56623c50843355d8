import { expect, test } from '@jest/globals';
import { BUDGET, EVICTION } from '#api/kind';
import { BINDING } from '#kubefleet/kinds';
import { memoryStore } from '#store/local/memory';
import { LocalStore } from '#store/local/store';
import { listAll } from '#store/port';
import { eventually } from '#testing/eventually';
import { binding, budget, CLEANUP, clusterNames, eviction } from '#testing/objects';
import { documents, failure } from './documents.js';

const STILL = { now: () => 1e12, random: () => 0.5 };
const FOR_EVER = new AbortController().signal;
const WEB = { name: 'web' };
const COPY = { name: 'web-c1' };
const web = budget('web', { minAvailable: 1 });

test('a write is seen only once it is durable, and never if its commit fails', async () => {
  const commits: { resolve: () => void; reject: (error: Error) => void }[] = [];
  const store = new LocalStore(
    { commit: () => new Promise((resolve, reject) => commits.push({ resolve, reject })) },
    STILL,
  );
  const seen: string[] = [];
  void store.watch(BUDGET, store.latestVersion(BUDGET), ({ type }) => seen.push(type), FOR_EVER);

  const lost = Promise.allSettled([store.create(BUDGET, web), store.create(BUDGET, web)]);
  await eventually(() => commits.length === 1);
  commits[0]!.reject(new Error('disk'));
  // The second must not be told that the object exists.
  expect(await lost).toMatchObject([{ reason: { message: 'disk' } }, { reason: { message: 'disk' } }]);

  const kept = store.create(BUDGET, web);
  await eventually(() => commits.length === 2);
  expect([await store.get(BUDGET, WEB), seen]).toEqual([undefined, []]);
  commits[1]!.resolve();
  expect([await kept, seen]).toEqual([await store.get(BUDGET, WEB), ['Put']]);
});

test('latestVersion is what a watcher last saw, even after a removal or a write to another kind', async () => {
  const store = memoryStore(STILL);
  let seen = (await store.list(BUDGET)).version;
  expect(store.latestVersion(BUDGET)).toBe(seen);
  void store.watch(BUDGET, seen, (change: any) => (seen = change.object.metadata.resourceVersion), FOR_EVER);
  const created = await store.create(BUDGET, web);
  await store.delete(BUDGET, WEB);
  await store.create(EVICTION, eviction('web', 'c1'));
  expect(store.latestVersion(BUDGET)).toBe(seen);
  expect(Number(seen)).toBeGreaterThan(Number(created.metadata.resourceVersion));
  expect(Number((await store.list(BUDGET)).version)).toBeGreaterThanOrEqual(Number(seen));
});

test.each([
  [10_005, 0],
  [45, 100_000],
])(
  'a watch from before the kept 2 MiB of changes, or from the future, is expired: %d of %d bytes more',
  async (count, padding) => {
    const store = memoryStore(STILL);
    const start = Number(store.latestVersion(BUDGET));
    const annotations = { padding: 'x'.repeat(padding) };
    const all = clusterNames(count);
    await store.apply(
      documents(...all.map((name) => ({ ...budget(name, { minAvailable: 1 }), metadata: { name, annotations } }))),
    );
    let [dropped, bytes] = [count, 0];
    for (const name of all.toReversed()) {
      bytes += JSON.stringify(await store.get(BUDGET, { name })).length;
      if (bytes <= 2 * 2 ** 20) dropped--;
    }
    expect(dropped).toBeGreaterThan(0);

    for (const since of [start + dropped - 1, start + count + 1]) {
      await expect(store.watch(BUDGET, String(since), () => undefined, FOR_EVER)).rejects.toMatchObject(
        failure('Expired'),
      );
    }
    const names: string[] = [];
    const watching = store.watch(
      BUDGET,
      String(start + dropped),
      (change: any) => names.push(change.object.metadata.name),
      FOR_EVER,
    );
    await store.close();
    await watching;
    expect(names).toEqual(all.slice(dropped));
    await expect(store.get(BUDGET, WEB)).rejects.toMatchObject(failure('Unavailable'));
  },
);

test('a large apply pauses, is read whole or not at all meanwhile, and holds later writes back', async () => {
  const seen: string[] = [];
  const atPauses = new Set<string>();
  const later: Promise<unknown>[] = [];
  const pause = async () => {
    const { items } = await store.list(BUDGET);
    const isBehind = Number(store.latestVersion(BUDGET)) > 1 + seen.length;
    atPauses.add(`${items.length} listed, watcher ${isBehind ? 'behind' : 'up to date'}`);
    if (later.length === 0) later.push(store.create(BUDGET, web));
  };
  const store: LocalStore = new LocalStore({ commit: () => Promise.resolve(), pause }, STILL);
  void store.watch(BUDGET, '1', (change: any) => seen.push(change.object.metadata.name), FOR_EVER);
  await store.apply(documents(...clusterNames(1000).map((name) => budget(name, { minAvailable: 1 }))));
  await Promise.all(later);
  expect([...atPauses]).toEqual(['0 listed, watcher up to date', '1000 listed, watcher behind']);
  expect(seen).toEqual([...clusterNames(1000), 'web']);
});

test('the same sources give the same objects, and never one UID twice', async () => {
  const run = async () => {
    const store = memoryStore(STILL);
    const first = await store.create(BUDGET, web);
    await store.delete(BUDGET, WEB);
    return [first, await store.create(BUDGET, web)] as const;
  };
  const [first, second] = await run();
  expect(await run()).toEqual([first, second]);
  expect(second.metadata.uid).not.toBe(first.metadata.uid);
});

test('the store keeps its own copy of what it is given', async () => {
  const store = memoryStore(STILL);
  const given = budget('web', { minAvailable: 1 });
  await store.create(BUDGET, given);
  given.spec.minAvailable = 0;
  expect((await store.get(BUDGET, WEB))?.spec.minAvailable).toBe(1);
});

test('apply keeps a snapshot as it was, but for a UID that is taken', async () => {
  const store = memoryStore(STILL);
  const times = { creationTimestamp: '2020-01-01T00:00:00Z', deletionTimestamp: '2021-01-01T00:00:00Z' };
  const kept = { uid: 'u1', generation: 4, finalizers: [CLEANUP], ...times };
  const input = documents(
    binding('web', 'c1', { ...kept, resourceVersion: '999' }),
    binding('web', 'c2', { uid: 'u1' }),
  );
  await store.apply(input);
  const [first, second] = await listAll(store, BINDING);
  expect(first).toMatchObject({ metadata: { ...kept, resourceVersion: '2' }, status: input[0]!.object.status as any });
  expect(second?.metadata.uid).not.toBe('u1');
  expect((await store.apply(input)).map(({ outcome }) => outcome)).toEqual(['unchanged', 'unchanged']);
});

test('apply of a later snapshot replaces an object that was made again', async () => {
  const store = memoryStore(STILL);
  await store.apply(documents(binding('web', 'c1', { uid: 'old', deletionTimestamp: '2021-01-01T00:00:00Z' })));
  const seen: string[] = [];
  const note = ({ type, object }: any) => seen.push(`${type} ${object.metadata.uid}`);
  void store.watch(BINDING, store.latestVersion(BINDING), note, FOR_EVER);
  await store.apply(documents(binding('web', 'c1', { uid: 'new' })));
  expect(seen).toEqual(['Gone old', 'Put new']);
  expect((await store.get(BINDING, COPY))?.metadata.deletionTimestamp).toBeUndefined();
});

test('apply counts an edit, unless it comes with the status of a fleet object', async () => {
  const store = memoryStore(STILL);
  const exported = (minAvailable: number) => ({
    ...budget('web', { minAvailable }),
    metadata: { ...WEB, generation: 1 },
  });
  await store.apply(documents(exported(1), binding('web', 'c1')));
  await store.apply(documents(exported(2), binding('web', 'c1', { state: 'Unscheduled' })));
  expect((await store.get(BUDGET, WEB))?.metadata.generation).toBe(2);
  expect((await store.get(BINDING, COPY))?.metadata.generation).toBe(1);
  await store.apply(documents({ ...binding('web', 'c1'), status: undefined }));
  expect(await store.get(BINDING, COPY)).toMatchObject({
    metadata: { generation: 2 },
    status: binding('web', 'c1').status,
  });
});

test('apply never starts a stored eviction again', async () => {
  const store = memoryStore(STILL);
  const at = (phase: string, uid: string) => ({
    ...eviction('web', 'c1'),
    metadata: { name: 'e', uid },
    status: { phase },
  });
  await store.apply(documents(at('Evicted', 'u1')));
  expect(await store.apply(documents(at('Waiting', 'u2')))).toMatchObject([{ outcome: 'unchanged' }]);
  expect(await store.get(EVICTION, { name: 'e' })).toMatchObject(at('Evicted', 'u1'));
});
