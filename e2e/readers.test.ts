// Plans, large applies and long lists leave the controller free, are bounded for each user, and end with their client.
import { beforeAll, expect, test } from '@jest/globals';
import { useCli, type ServedHub } from '#testing/cli';
import { eventually } from '#testing/eventually';
import { binding, budget, clusterNames, member, memberBudget, pickN, placement, yamlOf } from '#testing/objects';

const cli = useCli();
const CLUSTERS = clusterNames(200);
const PLACEMENTS = clusterNames(120, 'p');
const FLEET = [
  ...CLUSTERS.map((name) => member(name)),
  ...PLACEMENTS.flatMap((name, index) => [
    placement(name, pickN(10)),
    ...Array.from({ length: 10 }, (_, copy) => binding(name, CLUSTERS[(index * 10 + copy) % 200]!)),
  ]),
  budget('all', { placementSelector: {}, maxUnavailable: 2 }),
];
/** With NEVER_OPEN, this plan makes a slow search for a common opening for each placement: about 45 s in all. */
const ENDLESS = { spec: { clusterSelector: {}, timeoutSeconds: 2 ** 31 - 1, maxConcurrentClusters: 200 } };
const dailyWindows = (hour: number, durationMinutes: number) =>
  Array.from({ length: 8 }, (_, minute) => ({
    schedule: `${minute} ${hour} * * *`,
    timeZone: 'Europe/Berlin',
    durationMinutes,
  }));
/** Each placement's windows differ in length, since placements with the same windows would share one search. */
const NEVER_OPEN = [
  budget('night', { placementSelector: {}, windows: dailyWindows(5, 1) }),
  ...PLACEMENTS.map((name, index) => budget(name, { windows: dailyWindows(13, index + 1) })),
];

const headersOf = (user: string) => ({
  authorization: `Bearer ${user}-token-0123456789`,
  'content-type': 'application/json',
});
let hub: ServedHub;
const as = (user: string, method: string, path: string, body?: unknown) =>
  hub.rest(method, path, body, headersOf(user));
const metric = async (series: string) =>
  Number((await as('ann', 'GET', '/metrics')).body.split(`\n${series} `)[1].split('\n')[0]);

/** Sends a request, and returns how to hang up. */
function begin(user: string, path: string, body?: object) {
  const leave = new AbortController();
  const options = {
    headers: headersOf(user),
    signal: leave.signal,
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  };
  const reply = fetch(`${hub.url}/api/v1/${path}`, options).catch(() => undefined);
  return { reply, hangUp: () => leave.abort() };
}

beforeAll(async () => {
  const tokens = cli.write('tokens', 'ann-token-0123456789, ann\nbob-token-0123456789, bob\n');
  hub = await cli.serve(
    '--database',
    ':memory:',
    '--token-file',
    tokens,
    '--plans-per-user',
    '1',
    '--streams-per-user',
    '2',
  );
  expect((await as('ann', 'POST', 'apply', yamlOf(...FLEET))).body.items).toHaveLength(FLEET.length);
});

test('a large input is refused with its line, and none of it is written', async () => {
  const good = clusterNames(1000, 'extra').map((name) => budget(name, { minAvailable: 1 }));
  const input = yamlOf(...good, budget('bad', { minAvailible: 1 }));
  const line = input.split('\n').findIndex((text) => text.includes('minAvailible')) + 1;
  expect(await as('ann', 'POST', 'apply', input)).toMatchObject({
    status: 422,
    body: { detail: expect.stringContaining(`document 1001 (DisruptionBudget bad), line ${line}: spec.minAvailible`) },
  });
  expect((await as('ann', 'GET', 'budgets/extra1')).status).toBe(404);
});

test.each([
  ['limit=5000', [1200]],
  ['limit=1100', [1100, 100]],
  ['limit=501', [501, 501, 198]],
  ['limit=600&cluster=c7', [6]],
])('a list with %s has each binding once', async (query, sizes) => {
  const pages: any[][] = [];
  for (let next = ''; pages.length === 0 || next;) {
    const { body } = await as('ann', 'GET', `bindings?${query}${next && `&next=${encodeURIComponent(next)}`}`);
    pages.push(body.items);
    next = body.next ?? '';
  }
  expect(pages.map(({ length }) => length)).toEqual(sizes);
  expect(new Set(pages.flat().map(({ assessment }) => assessment.binding)).size).toBe(pages.flat().length);
});

test('a plan that the server makes is the one that the CLI makes from a snapshot', async () => {
  const snapshot = cli.write('fleet.yaml', (await as('ann', 'GET', 'snapshot')).body);
  const local = await cli.run(['plan', 'c1', 'c200', '-f', snapshot, '-o', 'json']);
  const { body } = await as('ann', 'POST', 'plan', { spec: { clusterNames: ['c1', 'c200'] } });
  expect(body.waves.flatMap(({ evictions }) => evictions).length).toBeGreaterThan(10);
  const expected = JSON.parse(local.stdout);
  const clusters = expected.clusters.map((cluster) => ({ ...cluster, cordonedAt: expect.any(String) }));
  expect(body).toEqual({ ...expected, clusters });
});

test('streams are bounded for each user', async () => {
  const open = [begin('ann', 'events'), begin('ann', 'events'), begin('bob', 'events')];
  for (const { reply } of open) expect((await reply)?.status).toBe(200);
  expect(await as('ann', 'GET', 'events')).toMatchObject({
    status: 429,
    headers: { 'retry-after': '1' },
    body: { reason: 'TooManyRequests', detail: expect.stringMatching(/^ann has .*, 2; .*--streams-per-user$/) },
  });
  for (const { hangUp } of open) hangUp();
  await eventually(async () => expect(await metric('unmoor_limited_requests{limit="streams"}')).toBe(0));
});

test('a burst of quick requests past the limit is served', async () => {
  const replies = await Promise.all(CLUSTERS.slice(0, 60).map((name) => as('ann', 'GET', `evictions?cluster=${name}`)));
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200]));
});

test('during a plan evictions go on, a second plan waits in the CLI, and the first ends when its client leaves', async () => {
  await as('ann', 'POST', 'apply', yamlOf(...NEVER_OPEN));
  const endless = begin('ann', 'plan', ENDLESS);
  await eventually(async () => expect(await metric('unmoor_limited_requests{limit="plans"}')).toBe(1));
  const spec = { placementName: 'p1', clusterName: 'c1', force: true, reason: 'a test' };
  expect((await as('bob', 'POST', 'evictions?wait=true', { spec })).body.status.phase).toBe('Evicted');

  expect((await as('bob', 'POST', 'plan', { spec: { clusterNames: ['c0'] } })).body.detail).toMatch(
    /no member cluster c0/,
  );

  const second = hub.run(['plan', 'c2', '--force', '--reason', 'a test', '--token', 'ann-token-0123456789']);
  await eventually(async () =>
    expect(await metric('unmoor_limited_requests_refused_total{limit="plans"}')).toBeGreaterThan(0),
  );
  endless.hangUp();
  expect(await endless.reply).toBeUndefined();
  expect(await second).toMatchObject({ code: 0, stdout: expect.stringContaining('c2') });
});

test('a plan that needs too much memory is refused, and the next one is made', async () => {
  const small = await cli.serve('--database', ':memory:', '--plan-memory-mib', '32');
  // The fleet keeps member budgets whole, which is the quickest way to make it large.
  const budgetsWith = (padding: string) =>
    clusterNames(160).map((name) => ({
      ...memberBudget(name, { maxUnavailable: 1 }),
      metadata: { name, annotations: { padding } },
    }));
  const plan = () => small.rest('POST', 'plan', { spec: { clusterNames: ['c1'] } });
  await small.rest('POST', 'apply', [member('c1'), ...budgetsWith('x'.repeat(250_000))]);
  expect(await plan()).toMatchObject({
    status: 413,
    body: { detail: expect.stringMatching(/^this plan needs more than 32 MiB; .*--plan-memory-mib$/) },
  });
  await small.rest('POST', 'apply', budgetsWith('x'));
  expect(await plan()).toMatchObject({ body: { finishes: true } });
});
