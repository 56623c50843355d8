import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { BUDGET, EVICTION, type Kind } from '#api/kind';
import { SharedWatches } from '#store/kubernetes/shared-watches';
import { connectKubernetes, type KubernetesStore } from '#store/kubernetes/store';
import { startDelayingProxy, type DelayingProxy } from '#testing/delaying-proxy';
import { eventually } from '#testing/eventually';
import { budget, clusterNames, eviction } from '#testing/objects';
import { useStore } from '#testing/stores';

const fixture = useStore();
let proxy: DelayingProxy;
let proxied: KubernetesStore;
let shared: SharedWatches;
const running: AbortController[] = [];

beforeAll(async () => {
  proxy = await startDelayingProxy(fixture.api);
  proxied = await connectKubernetes({ kubeconfig: proxy.kubeconfig }, { watchSeconds: 300 });
  shared = new SharedWatches(proxied);
});
afterEach(async () => {
  for (const each of running.splice(0)) each.abort();
  await eventually(() => expect(proxy.openWatches()).toBe(0));
  proxy.reset();
});
afterAll(() => Promise.all([proxied.close(), proxy.stop()]));

const add = async (name: string) =>
  (await fixture.store.create(BUDGET, budget(name, { minAvailable: 1 }))).metadata.resourceVersion;

function follow(since: string, { kind = BUDGET as Kind<any>, throwsAt = '' } = {}) {
  const [stop, names] = [new AbortController(), [] as string[]];
  const note = (change: any) => {
    if (change.type === 'Bookmark') return;
    if (change.object.metadata.name === throwsAt) throw new Error('mine');
    names.push(change.object.metadata.name);
  };
  running.push(stop);
  const ended = shared.watch(kind, since, note, stop.signal).then(
    () => 'resume',
    (error: unknown) => (error as any).reason ?? (error as Error).message,
  );
  return { names, ended, stop };
}

test('each gets every change after its own version, once, from one watch for each kind', async () => {
  const start = await add('a');
  const first = follow(start);
  const [middle, last] = [await add('b'), await add('c')];
  await eventually(() => expect(first.names).toEqual(['b', 'c']));
  const late = [follow(start), follow(middle), follow(last), follow(last, { kind: EVICTION })];
  await add('d');
  await fixture.store.create(EVICTION, eviction('web', 'c1', { name: 'e' }));
  await eventually(() =>
    expect([first, ...late].map(({ names }) => names.join(''))).toEqual(['bcd', 'bcd', 'cd', 'd', 'e']),
  );
  expect(proxy.count(({ watch }) => watch)).toBe(2);
});

test('one that leaves or throws ends alone', async () => {
  const start = await add('a');
  const [leaves, throws, stays] = [follow(start), follow(start, { throwsAt: 'b' }), follow(start)];
  leaves.stop.abort();
  await add('b');
  await add('c');
  await eventually(() => expect(stays.names).toEqual(['b', 'c']));
  expect([await leaves.ended, await throws.ended, leaves.names, throws.names]).toEqual(['resume', 'mine', [], []]);
});

test('one that needs changes which are no longer kept, or every object, gets a watch of its own', async () => {
  const start = await add('a');
  const first = follow(start);
  await fixture.put(...clusterNames(210).map((name) => budget(name, { minAvailable: 1 })));
  await eventually(() => expect(first.names).toHaveLength(210));
  const behind = follow(start);
  await eventually(() => expect(behind.names).toEqual(first.names));
  expect(proxy.openWatches()).toBe(2);
  follow('0');
  follow('0');
  await eventually(() => expect(proxy.count(({ path }) => path.endsWith('resourceVersion=0'))).toBe(2));
});

test('a broken watch fails for all, and an expired one only for those at the version that expired', async () => {
  const [old, recent] = [await add('a'), await add('b')];
  proxy.holdWatches();
  for (const [breakIt, outcomes] of [
    [() => proxy.cutWatches(), ['Unavailable', 'Unavailable']],
    [() => proxy.expireWatches(), ['Expired', 'resume']],
  ] as const) {
    const both = [follow(old), follow(recent)];
    await eventually(() => expect(proxy.held()).toBeGreaterThan(0));
    breakIt();
    expect(await Promise.all(both.map(({ ended }) => ended))).toEqual(outcomes);
    await eventually(() => expect(proxy.openWatches()).toBe(0));
  }
});
