// What users ask over REST takes neither the reconcilers' connections nor more watches of the API server.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { EVICTION } from '#api/kind';
import { HUB_USER } from '#testing/api-server';
import { useCli, type ServedHub } from '#testing/cli';
import { startDelayingProxy, type DelayingProxy } from '#testing/delaying-proxy';
import { eventually } from '#testing/eventually';
import { binding, budget, clusterNames, eviction, member, pickN, placement } from '#testing/objects';
import { useStore } from '#testing/stores';

const cli = useCli();
const fixture = useStore();
let proxy: DelayingProxy;
let hub: ServedHub;

beforeAll(async () => {
  proxy = await startDelayingProxy(fixture.api);
  hub = await cli.serve(
    '--kubeconfig',
    fixture.api.writeKubeconfig({ user: HUB_USER, server: proxy.url }),
    '--plan-memory-mib',
    '48',
  );
  await hub.ready();
});
afterAll(() => proxy.stop());

test('twenty event streams share one watch, which ends when they do', async () => {
  const watches = () => proxy.openWatches('/disruptionbudgets');
  await eventually(() => expect(watches()).toBe(1));
  const leave = new AbortController();
  const texts: string[] = [];
  for (let index = 0; index < 20; index++) {
    const { body } = await fetch(`${hub.url}/api/v1/events?kind=disruptionbudgets`, { signal: leave.signal });
    texts[index] = '';
    const write = (chunk) => void (texts[index]! += Buffer.from(chunk).toString());
    body!.pipeTo(new WritableStream({ write })).catch(() => undefined);
  }
  await fixture.put(budget('shared', { minAvailable: 1 }));
  await eventually(() => expect(texts.filter((text) => text.includes('"name":"shared"'))).toHaveLength(20));
  await eventually(() => expect(watches()).toBe(2));
  leave.abort();
  await eventually(() => expect(watches()).toBe(1));
});

test('a large list is read in pages of 500, and has the version at which a watch goes on', async () => {
  await fixture.put(...clusterNames(520).map((name) => binding(name, 'c1')));
  proxy.reset();
  const { body } = await hub.rest('GET', 'bindings?limit=510&kind=ClusterResourceBinding');
  expect([body.items.length, body.version]).toEqual([510, expect.stringMatching(/^\d+$/)]);
  const limits = proxy.requests.flatMap(
    ({ path }) => /clusterresourcebindings\?limit=(500|10)\b/.exec(path)?.[1] ?? [],
  );
  expect(limits).toEqual(['500', '10']);
  const rest = await hub.rest('GET', `bindings?kind=ClusterResourceBinding&next=${encodeURIComponent(body.next)}`);
  expect(new Set([...body.items, ...rest.body.items].map(({ metadata }) => metadata.name)).size).toBe(520);
});

test('an apply that would take too much memory to check is refused', async () => {
  expect(await hub.rest('POST', 'apply', `items: [${'{},'.repeat(1_500_000)}]`)).toMatchObject({
    status: 413,
    body: { detail: 'checking this input needs more than 48 MiB; split it, or raise --plan-memory-mib' },
  });
});

test('an eviction is carried out while requests of users hold every connection that they may have', async () => {
  await fixture.put(member('c1'), placement('web', pickN(1)), binding('web', 'c1'));
  proxy.stall({ match: 'stalled', times: 40 });
  const answers: unknown[] = [];
  for (const name of clusterNames(40, 'stalled'))
    hub.rest('GET', `budgets/${name}`).then(
      (reply) => answers.push(reply),
      () => undefined,
    );
  await eventually(() => expect(proxy.count('stalled')).toBe(32));

  const { metadata } = await fixture.store.create(EVICTION, eviction('web', 'c1'));
  await eventually(async () => expect((await fixture.store.get(EVICTION, metadata))?.status?.phase).toBe('Evicted'));
  expect(answers).toEqual([]);
});
