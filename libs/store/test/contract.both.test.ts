import { afterEach, describe, expect, test } from '@jest/globals';
import { BUDGET, EVICTION, NAMESPACED_BUDGET, SECRET, type Kind } from '#api/kind';
import { isAtLeast, keyOf } from '#api/object';
import { parseSelector } from '#api/selector';
import { BINDING } from '#kubefleet/kinds';
import { listAll, pagesOf } from '#store/port';
import { eventually } from '#testing/eventually';
import { binding, budget, CLEANUP, eviction, member, placement } from '#testing/objects';
import { MODE, useStore } from '#testing/stores';
import { documents, failure } from './documents.js';

const WEB = { name: 'web' };
const web = (metadata = {}, spec: object = { minAvailable: 1 }) => {
  const object = budget('web', spec);
  return { ...object, metadata: { ...object.metadata, ...metadata } };
};

describe.each(MODE === 'embedded' ? ['sqlite', 'memory'] : ['kubernetes'])('the %s store', (name) => {
  const fixture = useStore({ inMemory: name === 'memory' });
  const watches: AbortController[] = [];
  afterEach(() => watches.splice(0).forEach((watch) => watch.abort()));

  function watch(kind: Kind, since: string) {
    const changes: any[] = [];
    const stop = new AbortController();
    watches.push(stop);
    const done = fixture.store.watch(
      kind,
      since,
      (change) => change.type !== 'Bookmark' && changes.push(change),
      stop.signal,
    );
    return { changes, done, stop };
  }

  test('create sets the identity, and drops a status and server-set fields', async () => {
    const given = { ...web({ uid: 'mine', generation: 7, labels: {} }), status: { placements: 1 } };
    const created = await fixture.store.create(BUDGET, given);
    expect(created).toEqual({
      ...web(),
      metadata: {
        name: 'web',
        uid: expect.stringMatching(/^[-0-9a-f]{36}$/),
        resourceVersion: expect.stringMatching(/^\d+$/),
        generation: 1,
        creationTimestamp: expect.stringMatching(/T\d\d:\d\d:\d\dZ$/),
      },
    });
    expect(await fixture.store.get(BUDGET, WEB)).toEqual(created);
    await expect(fixture.store.create(BUDGET, web())).rejects.toMatchObject(failure('AlreadyExists', 'web'));
  });

  test('generateName makes distinct names', async () => {
    const given = web({ name: undefined, generateName: 'web-' });
    const names = (await Promise.all([1, 2, 3].map(() => fixture.store.create(BUDGET, given)))).map(
      (b) => b.metadata.name,
    );
    expect(new Set(names).size).toBe(3);
    expect(names[0]).toMatch(/^web-\w{5}$/);
  });

  test.each(['nobody', '', '..', 'web/status', 'web?x', 'é\ud800'])(
    'the name %j finds and removes nothing',
    async (name) => {
      await fixture.put(web());
      expect(await fixture.store.get(BUDGET, { name })).toBeUndefined();
      await expect(fixture.store.delete(BUDGET, { name })).rejects.toMatchObject(failure('NotFound'));
      await expect(fixture.store.patch(BUDGET, { name }, {})).rejects.toMatchObject(failure('NotFound'));
      expect(await listAll(fixture.store, BUDGET)).toHaveLength(1);
    },
  );

  test('only a change of spec bumps the generation, and each write keeps to its own part', async () => {
    let object = await fixture.store.create(BUDGET, web());
    object = await fixture.store.updateStatus(BUDGET, {
      ...object,
      spec: web({}, { minAvailable: 9 }).spec,
      status: { placements: 1 },
    });
    object = await fixture.store.update(BUDGET, {
      ...object,
      metadata: { ...object.metadata, labels: { a: 'b' } },
      status: {},
    });
    expect(object).toMatchObject({ metadata: { generation: 1 }, spec: { minAvailable: 1 }, status: { placements: 1 } });
    object = await fixture.store.update(BUDGET, { ...object, spec: { ...object.spec, minAvailable: 2 } });
    expect(object.metadata.generation).toBe(2);
  });

  test('of many writes against one version, one wins', async () => {
    const object = await fixture.store.create(BUDGET, web());
    const writes = [1, 2, 3, 4, 5].map((placements) =>
      fixture.store.updateStatus(BUDGET, { ...object, status: { placements } }),
    );
    const outcomes = (await Promise.allSettled(writes)).map((o) => (o.status === 'rejected' ? o.reason.reason : 'won'));
    expect(outcomes.sort()).toEqual(['Conflict', 'Conflict', 'Conflict', 'Conflict', 'won']);
  });

  test('a write meant for a removed object fails, and never reaches its successor', async () => {
    const old = await fixture.store.create(BUDGET, web());
    await fixture.store.delete(BUDGET, WEB);
    await expect(fixture.store.update(BUDGET, old)).rejects.toMatchObject(failure('NotFound'));
    await expect(fixture.store.updateStatus(BUDGET, old)).rejects.toMatchObject(failure('NotFound'));
    const { metadata } = await fixture.store.create(BUDGET, web());
    const disguised = { ...old, metadata: { ...metadata, uid: old.metadata.uid } };
    await expect(fixture.store.update(BUDGET, disguised)).rejects.toMatchObject(failure('Conflict'));
    for (const preconditions of [{ uid: old.metadata.uid }, { resourceVersion: old.metadata.resourceVersion }]) {
      await expect(fixture.store.delete(BUDGET, WEB, preconditions)).rejects.toMatchObject(failure('Conflict'));
    }
    await fixture.store.delete(BUDGET, WEB, { uid: metadata.uid, resourceVersion: metadata.resourceVersion });
    expect(await fixture.store.get(BUDGET, WEB)).toBeUndefined();
  });

  test('patch merges, removes with null, and honours a version', async () => {
    const { metadata } = await fixture.store.create(BUDGET, web({ labels: { a: '1', b: '2' } }));
    const patch = {
      metadata: { resourceVersion: metadata.resourceVersion, labels: { a: null, constructor: 'x', c: '3' } },
    };
    expect((await fixture.store.patch(BUDGET, WEB, patch)).metadata.labels).toEqual({
      b: '2',
      constructor: 'x',
      c: '3',
    });
    await expect(fixture.store.patch(BUDGET, WEB, patch)).rejects.toMatchObject(failure('Conflict'));
    const patched = await fixture.store.patch(
      BUDGET,
      WEB,
      { spec: { minAvailable: 5 }, status: { barrier: 'n' } },
      'status',
    );
    expect(patched).toMatchObject({ spec: { minAvailable: 1 }, status: { barrier: 'n' } });
  });

  test("an eviction's spec cannot change", async () => {
    const { metadata } = await fixture.store.create(EVICTION, eviction('web', 'c1'));
    const edit = fixture.store.patch(EVICTION, metadata, { spec: { clusterName: 'c2' } });
    await expect(edit).rejects.toMatchObject(failure('Invalid', /spec.* cannot be changed/));
  });

  test('an object over the size limit is refused', async () => {
    const blocked = Array(60).fill({ placement: 'web', code: 'BudgetExhausted', message: 'x'.repeat(30_000) });
    const write = fixture.store.updateStatus(BUDGET, {
      ...(await fixture.store.create(BUDGET, web())),
      status: { blocked },
    });
    await expect(write).rejects.toMatchObject(failure('TooLarge'));
  });

  test('finalizers keep a deleted object until a write empties them', async () => {
    const [{ metadata }] = await fixture.put(binding('web', 'c1', { finalizers: [CLEANUP] }));
    await fixture.store.delete(BINDING, metadata);
    const leaving = await fixture.store.get(BINDING, metadata);
    expect(leaving?.metadata).toMatchObject({ generation: 2, deletionTimestamp: expect.any(String) });
    await fixture.store.delete(BINDING, metadata);
    expect(await fixture.store.get(BINDING, metadata)).toEqual(leaving);
    const grow = fixture.store.patch(BINDING, metadata, { metadata: { finalizers: [CLEANUP, 'example.com/more'] } });
    await expect(grow).rejects.toMatchObject(failure('Invalid', 'finalizers'));
    await fixture.store.patch(BINDING, metadata, { metadata: { finalizers: [] } });
    expect(await fixture.store.get(BINDING, metadata)).toBeUndefined();
  });

  test('list pages in order, and filters by namespace and label', async () => {
    const keys = ['a/x', 'a/y', 'b/x', 'b/y', 'b/z'];
    const budgets = keys.map((key) => budget(key, { minAvailable: 1 }));
    await fixture.put(
      budgets.map((one) => ({ ...one, metadata: { ...one.metadata, labels: { app: one.metadata.name } } })),
    );
    const pages: string[][] = [];
    for await (const { items } of pagesOf(fixture.store, NAMESPACED_BUDGET, { limit: 2 })) {
      pages.push(items.map(({ metadata }) => keyOf(metadata)));
    }
    expect(pages).toEqual([['a/x', 'a/y'], ['b/x', 'b/y'], ['b/z']]);
    const some = await listAll(fixture.store, NAMESPACED_BUDGET, {
      namespace: 'b',
      selector: parseSelector('app notin (y)'),
    });
    expect(some.map(({ metadata }) => keyOf(metadata))).toEqual(['b/x', 'b/z']);
    await expect(fixture.store.list(BUDGET, { limit: 1, next: 'nonsense' })).rejects.toMatchObject(failure('Invalid'));
  });

  test('listed items of a built-in kind carry their type', async () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's', namespace: 'a' }, data: { k: 'dg==' } };
    await fixture.put(secret);
    expect(await listAll(fixture.store, SECRET)).toMatchObject([secret]);
  });

  test('a watch delivers past and later changes in order, and nothing for a write that changes nothing', async () => {
    const { version } = await fixture.store.list(BUDGET);
    const created = await fixture.store.create(BUDGET, web({ annotations: { note: 'Zürich 東京 🚢'.repeat(5000) } }));
    const { changes, done, stop } = watch(BUDGET, version);
    expect(await fixture.store.update(BUDGET, created)).toEqual(created);
    await fixture.put(placement('web'));
    const changed = await fixture.store.patch(BUDGET, WEB, { spec: { minAvailable: 2 } });
    await fixture.store.delete(BUDGET, WEB);
    await eventually(() => expect(changes.map(({ type }) => type)).toEqual(['Put', 'Put', 'Gone']));
    expect(changes.slice(0, 2).map(({ object }) => object)).toEqual([created, changed]);
    expect(isAtLeast(changed.metadata.resourceVersion, changes[2].object.metadata.resourceVersion)).toBe(false);
    stop.abort();
    await expect(done).resolves.toBeUndefined();
  });

  test('a watch rejects with what its callback threw', async () => {
    const { version } = await fixture.store.list(BUDGET);
    await fixture.put(web());
    const thrown = new Error('mine');
    const refuse = () => {
      throw thrown;
    };
    await expect(fixture.store.watch(BUDGET, version, refuse, new AbortController().signal)).rejects.toBe(thrown);
  });

  test('apply creates, leaves alone and configures, with evictions last', async () => {
    const outcomes = async (...manifests: any[]) =>
      (await fixture.store.apply(documents(...manifests))).map(({ name, outcome }) => `${name} ${outcome}`);
    const v1 = { ...member('c1'), apiVersion: 'cluster.kubernetes-fleet.io/v1' };
    const input = [eviction('web', 'c1'), web({ resourceVersion: '1' }), v1];
    expect(await outcomes(...input)).toEqual(['web created', 'c1 created', 'web-off-c1 created']);
    expect(await outcomes(...input)).toEqual(['web unchanged', 'c1 unchanged', 'web-off-c1 unchanged']);
    await fixture.store.patch(BUDGET, WEB, { metadata: { finalizers: [CLEANUP] } });
    await fixture.store.patch(BUDGET, WEB, { status: { placements: 1 } }, 'status');
    expect(await outcomes(web({}, { maxUnavailable: 1 }))).toEqual(['web configured']);
    const stored = await fixture.store.get(BUDGET, WEB);
    expect(stored).toMatchObject({ metadata: { generation: 2, finalizers: [CLEANUP] }, status: { placements: 1 } });
    expect(stored?.spec).toEqual({ placementName: 'web', maxUnavailable: 1 });
  });

  test('apply writes nothing if one document is refused, and names it', async () => {
    await fixture.put(eviction('web', 'c1', { name: 'e' }));
    const edit = fixture.store.apply(documents(web(), eviction('web', 'c2', { name: 'e' })));
    await expect(edit).rejects.toMatchObject(failure('Invalid', /^in.yaml, document 2: .*cannot be changed/));
    const twice = fixture.store.apply(documents(web(), member('c1'), web()));
    await expect(twice).rejects.toMatchObject(failure('Invalid', /document 3: .*"web".*document 1/));
    expect(await listAll(fixture.store, BUDGET)).toEqual([]);
  });
});
