// Harm done to real hub processes, their network and their servers, in the middle of a drain.
import { afterEach, expect, test } from '@jest/globals';
import { LEASE } from '#runtime/leader-election';
import { HUB_USER } from '#testing/api-server';
import { useCli, type ServedHub } from '#testing/cli';
import { startDelayingProxy } from '#testing/delaying-proxy';
import { eventually } from '#testing/eventually';
import { startOrdeal } from '#testing/ordeal';
import { startPostgres } from '#testing/postgres';
import { useHub } from '#testing/test-hub';

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});
const cli = useCli();
const world = useHub();
const { fixture } = world;

async function serve(...flags: string[]) {
  const hub = await cli.serve('--kubeconfig', fixture.api.hubKubeconfig, ...flags);
  cleanups.push(() => hub.kill('SIGKILL'));
  await hub.ready();
  return hub;
}

async function begin(size: number) {
  const ordeal = await startOrdeal(fixture.store, fixture.put, size);
  world.simulate(200);
  return ordeal;
}

test('kill -9 halfway through draining 60 placements', async () => {
  const hub = await serve();
  const ordeal = await begin(60);
  await ordeal.progress(0.5);
  await hub.kill('SIGKILL');
  await serve();
  await ordeal.survived();
}, 240_000);

test('a leader frozen and resumed after a takeover, then a hand-over on SIGTERM', async () => {
  const elect = (lease: string) => ['--leader-elect', '--leader-elect-lease', lease];
  const roleOf = ({ seen }: ServedHub) => seen.stderr.match(/leading|standing by/g)?.at(-1);
  const holder = async () =>
    (await fixture.store.get(LEASE, { name: 'unmoor', namespace: 'fleet-unmoor' }))!.spec.holderIdentity;
  const first = await serve(...elect('3s'));
  await eventually(() => roleOf(first) === 'leading');
  // Its lease is so long that only a hand-over can end its term within this test.
  const second = await serve(...elect('60s'));
  const ordeal = await begin(60);

  await ordeal.progress(0.15);
  expect(roleOf(second)).toBeUndefined();
  expect((await second.rest('GET', 'drains/six')).body.status.phase).toBe('Draining');
  process.kill(first.pid, 'SIGSTOP');
  await ordeal.progress(0.15);
  expect(roleOf(second)).toBe('leading');
  process.kill(first.pid, 'SIGCONT');
  await eventually(() => roleOf(first) === 'standing by');

  const before = await holder();
  expect((await second.kill('SIGTERM')).code).toBe(0);
  expect(await holder()).not.toBe(before);
  await eventually(() => roleOf(first) === 'leading');
  await ordeal.survived();
}, 240_000);

test('a hub that may not take the lease says so, and is not ready', async () => {
  const hub = await cli.serve(
    '--kubeconfig',
    fixture.api.hubKubeconfig,
    '--leader-elect',
    '--leader-elect-namespace',
    'default',
  );
  cleanups.push(() => hub.kill('SIGKILL'));
  await eventually(async () =>
    expect((await hub.rest('GET', '/readyz')).body.detail).toContain('lease default/unmoor'),
  );
});

test('an expired watch, a silent one, 429s, a rotated token and a restart of the API server', async () => {
  const { api } = fixture;
  const proxy = await startDelayingProxy(api);
  cleanups.push(() => proxy.stop());
  const tokenFor = async (secret: string) => {
    await api.kubectl('-n', 'fleet-unmoor', 'create', 'secret', 'generic', secret);
    return api.kubectl(
      '-n',
      'fleet-unmoor',
      'create',
      'token',
      'unmoor',
      '--bound-object-kind=Secret',
      `--bound-object-name=${secret}`,
    );
  };
  const [old, fresh] = [await tokenFor('old'), await tokenFor('fresh')];
  const tokenFile = cli.write('token', old);
  await serve('--kubeconfig', api.writeKubeconfig({ user: HUB_USER, tokenFile, server: proxy.url }));
  const ordeal = await begin(80);

  await ordeal.progress(0.08);
  proxy.expireWatches();
  await ordeal.progress(0.08);
  proxy.silenceWatches('bindings');
  await ordeal.progress(0.15);
  proxy.throttle({ times: 20, retryAfterSeconds: 1 });
  await ordeal.progress(0.08);
  cli.write('token', fresh);
  await api.kubectl('-n', 'fleet-unmoor', 'delete', 'secret', 'old');
  // The restart also empties the API server's cache of tokens, so the old one is refused from here on.
  await api.restart();
  await ordeal.survived();
}, 240_000);

test('the history database is lost, and catches up when it is back', async () => {
  const postgres = await startPostgres();
  cleanups.push(postgres.stop);
  const hub = await serve('--database', postgres.url);
  const ordeal = await begin(20);
  await ordeal.progress(0.2);
  await postgres.kill();
  const evictions = await ordeal.survived();
  expect([(await hub.rest('GET', 'history')).status, (await hub.rest('GET', '/readyz')).status]).toEqual([503, 200]);
  await postgres.restart();
  await eventually(async () => {
    const { items } = (await hub.rest('GET', 'history?limit=1000')).body;
    const recorded = items.filter(({ event }) => event === 'Evicted').map(({ name, code }) => `${name} ${code}`);
    expect(recorded.sort()).toEqual(evictions.map(({ metadata, status }) => `${metadata.name} ${status?.code}`).sort());
  });
}, 240_000);
