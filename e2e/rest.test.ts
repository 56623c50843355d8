import { once } from 'node:events';
import { get } from 'node:http';
import { beforeAll, describe, expect, jest, test } from '@jest/globals';
import { objectSchema } from '#api/crds';
import { DEFINITIONS } from '#api/definitions';
import { problemOf } from '#hub/http/problem.filter';
import { useCli, type ServedHub } from '#testing/cli';
import { eventually } from '#testing/eventually';
import { budget, eviction, guarded, member, yamlOf } from '#testing/objects';
import { errorOf } from '../apps/cli/src/connection/rest-transport.js';

const cli = useCli();

test('a fault in the hub is logged, and reaches a client as Internal, without its cause', () => {
  const [fault, error] = [new TypeError('private'), jest.fn()];
  const problem = problemOf(fault, { debug: jest.fn(), info: jest.fn(), warn: jest.fn(), error });
  expect([problem.status, errorOf(problem)?.reason]).toEqual([500, 'Internal']);
  expect(problem.detail).not.toContain('private');
  expect(error).toHaveBeenCalledWith({ err: fault }, 'a request failed');
});

describe('a hub on loopback', () => {
  let hub: ServedHub;
  beforeAll(async () => void (hub = await cli.serve('--database', ':memory:')));

  test("OpenAPI has the CRDs' own schemas, and no dangling reference", async () => {
    const { body } = await hub.rest('GET', '/api/docs-json');
    for (const definition of DEFINITIONS) {
      expect(body.components.schemas[definition.kind.kind].properties.spec).toEqual(
        objectSchema(definition).properties!.spec,
      );
    }
    const references = [...JSON.stringify(body).matchAll(/#\/components\/schemas\/(\w+)/g)].map(([, name]) => name);
    expect(Object.keys(body.components.schemas)).toEqual(expect.arrayContaining(references));
    expect(body.paths['/api/v1/evictions'].post.parameters).toMatchObject([{ name: 'wait' }]);
    expect((await hub.rest('GET', '/api/docs')).body).toContain('swagger-ui');
  });

  test.each<[string, string, unknown, object, number, RegExp]>([
    ['GET', 'evictions?clustre=c1', undefined, {}, 422, /"clustre" is unknown; did you mean "cluster"/],
    ['POST', 'evictions?dryRun=true', eviction('a', 'b'), {}, 422, /"dryRun" is unknown; this route takes wait/],
    ['GET', 'events?version=1', undefined, {}, 422, /give version with one kind/],
    ['GET', 'budgets?limit=0', undefined, {}, 422, /"limit" must be from 1 to 5000/],
    ['GET', 'budgets?next=junk', undefined, {}, 422, /the page before/],
    ['GET', 'budgets/%E0', undefined, {}, 400, /decode/],
    ['GET', 'nothing', undefined, {}, 404, /\/api\/docs/],
    ['POST', 'budgets', '{"spec": ', {}, 422, /line 1: cannot be read/],
    ['POST', 'budgets', eviction('a', 'b'), {}, 422, /kind must be DisruptionBudget or/],
    ['PUT', 'budgets/a', budget('b', { minAvailable: 1 }), {}, 422, /metadata.name is not the URL's "a"/],
    ['POST', 'budgets', '{}', { 'content-encoding': 'gzip' }, 400, /header/],
    ['POST', 'budgets', '{}', { 'content-length': 4_000_000 }, 413, /3 MiB/],
  ])('%s %s is a problem', async (method, path, body, headers, status, detail) => {
    expect(await hub.rest(method, path, body, headers)).toMatchObject({
      status,
      headers: { 'content-type': expect.stringContaining('application/problem+json') },
      body: { status, detail: expect.stringMatching(detail) },
    });
  });

  test.each<[string, object, number]>([
    ['a foreign Origin', { origin: 'https://pages.example' }, 403],
    ['another port', { origin: 'http://127.0.0.1:1' }, 403],
    ['a sandboxed frame', { origin: 'null' }, 403],
    ['a name rebound to loopback', { host: 'pages.example', origin: 'http://pages.example' }, 403],
    ['a plain form', { 'content-type': 'text/plain' }, 415],
  ])('a web page cannot write by %s', async (_, headers, status) => {
    const answer = await hub.rest('POST', 'evictions', eviction('web', 'c1'), headers);
    expect(answer.status).toBe(status);
    expect(answer.headers).not.toHaveProperty('access-control-allow-origin');
    expect((await hub.rest('GET', 'evictions', undefined, { origin: hub.url })).body.items).toEqual([]);
  });

  test('a reader of events that falls behind is cut off', async () => {
    const [response] = await once(get(`${hub.url}/api/v1/events?kind=clusters`), 'response');
    for (let round = 0; round < 150; round++) {
      const metadata = { name: 'big', annotations: { round: `${round}`.padEnd(250_000, 'x') } };
      await hub.rest('POST', 'apply', { ...member('big'), metadata });
    }
    await expect(once(response.resume(), 'end')).rejects.toThrow('aborted');
  });

  test('SIGTERM answers a waiting request, and the hub exits with 0', async () => {
    await hub.rest('POST', 'apply', yamlOf(guarded('web').slice(0, -1), budget('web', { maxUnavailable: 0 })));
    const waiting = hub.rest('POST', 'evictions?wait=true', eviction('web', 'c1', { waitSeconds: 600 }));
    await eventually(async () => (await hub.rest('GET', 'evictions/web-off-c1')).body.status.phase === 'Waiting');
    expect((await hub.kill('SIGTERM')).code).toBe(0);
    expect(await waiting).toMatchObject({ status: 202, body: { status: { phase: 'Waiting' } } });
  });
});

describe('a hub with a token file', () => {
  const token = 'a-test-token-0123456789';
  let hub: ServedHub;
  beforeAll(async () => {
    const file = cli.write('tokens', `\uFEFF# who may call\r\n${token}, deployer\r\n`);
    hub = await cli.serve('--database', ':memory:', '--token-file', file, '--requests-per-minute', '300');
  });

  test('answers no route of the API without a valid token', async () => {
    const { paths } = (await hub.rest('GET', '/api/docs-json')).body;
    const open: string[] = [];
    for (const [path, methods] of Object.entries<object>(paths)) {
      for (const method of Object.keys(methods)) {
        const { status } = await hub.rest(method, path.replace('{name}', 'a'), undefined, {
          authorization: `Bearer ${token}x`,
        });
        if (status !== 401) open.push(path);
      }
    }
    expect(open).toEqual(['/healthz', '/readyz']);
    expect(await hub.run(['status'])).toMatchObject({ code: 1, stderr: expect.stringContaining('UNMOOR_TOKEN') });
  });

  test('refuses a bad token although the body is never sent', async () => {
    const headers = { authorization: `Bearer ${token}x`, 'content-length': 100 };
    for (const path of ['apply', 'plan', 'budgets'])
      expect((await hub.rest('POST', path, '', headers)).status).toBe(401);
  });

  test("records the token's user, whatever the client says", async () => {
    const { stdout } = await hub.run(['evict', 'web', '--from', 'c1', '-o', 'json'], { env: { UNMOOR_TOKEN: token } });
    expect(JSON.parse(stdout).spec.requestedBy).toBe('deployer');
    expect(hub.seen.stderr).not.toContain(token);
  });

  test('refuses requests past its rate limit, but still answers probes', async () => {
    const answers = await Promise.all(Array.from({ length: 601 }, () => hub.rest('GET', 'budgets')));
    const refused = answers.find(({ status }) => status === 429);
    expect(refused).toMatchObject({
      headers: { 'retry-after': expect.any(String) },
      body: { status: 429, reason: 'TooManyRequests' },
    });
    expect(errorOf(refused?.body)?.reason).toBe('Unavailable');
    expect((await hub.rest('GET', '/readyz')).status).toBe(200);
  });
});
