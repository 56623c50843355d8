import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect as connectTcp, createServer as createTcpServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { BUDGET, EVICTION, type Kind } from '#api/kind';
import { BINDING, KUBEFLEET_EVICTION } from '#kubefleet/kinds';
import { connectKubernetes, type KubernetesStore, type Timeouts } from '#store/kubernetes/store';
import { listAll } from '#store/port';
import { selfSigned } from '#testing/certificate';
import { useCli } from '#testing/cli';
import { freePort } from '#testing/daemon';
import { startDelayingProxy, type DelayingProxy } from '#testing/delaying-proxy';
import { eventually } from '#testing/eventually';
import { binding, budget, clusterNames, condition, eviction } from '#testing/objects';
import { useStore } from '#testing/stores';
import { documents, failure } from './documents.js';

const certificate = await selfSigned('holder');
const fixture = useStore({ crds: ['unmoor', 'small-kubefleet'], clientCa: certificate.cert });
const cli = useCli();
const WEB = { name: 'web' };
const web = budget('web', { minAvailable: 1 });
const stores: KubernetesStore[] = [];
let proxy: DelayingProxy;

beforeAll(async () => void (proxy = await startDelayingProxy(fixture.api)));
afterAll(() => proxy.stop());
afterEach(async () => {
  await Promise.all(stores.splice(0).map((store) => store.close()));
  await eventually(() => proxy.openWatches() === 0);
  proxy.reset();
});

async function connect(kubeconfig = proxy.kubeconfig, timeouts: Partial<Timeouts> = {}) {
  const store = await connectKubernetes({ kubeconfig }, timeouts);
  stores.push(store);
  return store;
}

/** Resolves once the watch is open. `ended` gives its error, if any. */
async function watch(store: KubernetesStore, kind: Kind = BUDGET) {
  const [changes, open] = [[] as any[], proxy.openWatches()];
  const { version } = await store.list(kind);
  const watching = store.watch(kind, version, (change) => changes.push(change), new AbortController().signal);
  const ended = watching.catch((error: unknown) => error);
  await eventually(() => proxy.openWatches() > open);
  return { changes, ended };
}

function file(name: string, text: string): string {
  writeFileSync(join(fixture.api.directory, name), text, { mode: 0o700 });
  return join(fixture.api.directory, name);
}

function edited(edit: (parts: { config: any; cluster: any; user: any }) => unknown): string {
  const config = JSON.parse(readFileSync(fixture.api.kubeconfig, 'utf8'));
  edit({ config, cluster: config.clusters[0].cluster, user: config.users[0] });
  return file('edited', JSON.stringify(config));
}

async function userInfoOf(store: KubernetesStore): Promise<any> {
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  return (await store.request<any>('POST', path, { kind: 'SelfSubjectReview' })).status.userInfo;
}
const whoAmI = async (store: KubernetesStore): Promise<string> => (await userInfoOf(store)).username;

const EXEC = { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin', interactiveMode: 'IfAvailable' };
const printCredential = (status: object) =>
  `printf %s '${JSON.stringify({ apiVersion: EXEC.apiVersion, kind: 'ExecCredential', status })}'`;

/** A proxy that tunnels to the API server, whatever it is asked for. */
async function startTunnel() {
  const asked: (string | undefined)[] = [];
  const server = createServer().on('connect', ({ url }, socket) => {
    asked.push(url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connectTcp(Number(new URL(fixture.api.url).port), '127.0.0.1'), socket, () => undefined);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { asked, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => server.close() };
}

describe('requests', () => {
  test('one connection is reused, also when credentials are read again', async () => {
    const store = await connect(proxy.kubeconfig, { credentialsMs: 0 });
    for (let i = 0; i < 20; i++) await store.get(BUDGET, WEB);
    expect([proxy.count(), proxy.connections]).toEqual([20, 1]);
  });

  test('connections are bounded, and watches take none from requests', async () => {
    const store = await connect();
    for (let i = 0; i < 33; i++) await watch(store);
    await Promise.all(clusterNames(200).map((name) => store.get(BUDGET, { name })));
    expect(proxy.connections).toBe(33 + 32);
  });

  test('429 is retried after the time it names, a bounded number of times', async () => {
    const store = await connect();
    proxy.throttle({ retryAfterSeconds: 2 });
    const startMs = performance.now();
    await store.create(BUDGET, web);
    expect(performance.now() - startMs).toBeGreaterThan(1900);
    proxy.throttle({ times: 100, retryAfterSeconds: 0 });
    await expect(store.get(BUDGET, WEB)).rejects.toMatchObject(failure('Unavailable', 'overloaded'));
    expect(proxy.count()).toBe(2 + 5);
  });

  test('a write whose reply is lost is not sent again, but a read is', async () => {
    const store = await connect();
    await store.list(BUDGET);
    proxy.loseReplies();
    await expect(store.create(BUDGET, web)).rejects.toMatchObject(failure('Unavailable'));
    expect(proxy.count(({ method }) => method === 'POST')).toBe(1);
    await store.list(BUDGET);
    proxy.loseReplies();
    expect(await store.get(BUDGET, WEB)).toMatchObject(web);
  });

  test('a request that gets no answer times out', async () => {
    proxy.latencyMs = 1000;
    const store = await connect(proxy.kubeconfig, { requestMs: 100 });
    await expect(store.get(BUDGET, WEB)).rejects.toMatchObject(failure('Unavailable', 'no answer within 0.1 seconds'));
  });

  test.each([
    [{ ...BUDGET, plural: 'nothings' }, 'unmoor crds | kubectl apply'],
    [{ ...BINDING, apiVersion: 'missing.kubernetes-fleet.io/v1' }, 'install KubeFleet'],
  ])('a missing CRD is never taken for an absent object: %#', async (kind: Kind, fix) => {
    const { store } = fixture;
    const watching = store.watch(kind, '1', () => undefined, new AbortController().signal);
    const calls = [store.get(kind, WEB), store.delete(kind, WEB), store.list(kind), store.create(kind, web), watching];
    await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject(failure('NotInstalled', fix))));
  });

  test('an API server that is down is named, and is used again once it is back', async () => {
    const { ended } = await watch(await connect());
    await fixture.put(web);
    await fixture.api.kill();
    await expect(fixture.store.list(BUDGET)).rejects.toMatchObject(
      failure('Unavailable', `cannot reach the API server at ${fixture.api.url}`),
    );
    expect(await ended).toMatchObject(failure('Unavailable'));
    await fixture.api.restart();
    expect(await fixture.store.get(BUDGET, WEB)).toMatchObject(web);
  });
});

describe('watches', () => {
  test('held events arrive on release, while requests pass', async () => {
    const store = await connect();
    const { changes } = await watch(store, BINDING);
    proxy.holdWatches(BINDING.plural);
    const [stored] = await fixture.put(binding('web', 'c1'));
    await eventually(() => proxy.held() > 0);
    expect([await store.get(BINDING, stored.metadata), changes]).toEqual([stored, []]);
    proxy.releaseWatches();
    await eventually(() => expect(changes).toContainEqual({ type: 'Put', object: stored }));
  });

  test('410 is Expired, as an event and as a status', async () => {
    const store = await connect();
    const { ended } = await watch(store);
    proxy.expireWatches();
    expect(await ended).toMatchObject(failure('Expired'));
    for (const refused of [false, true]) {
      if (refused) proxy.refuse(410);
      const old = store.watch(BUDGET, '1', () => undefined, new AbortController().signal);
      await expect(old).rejects.toMatchObject(failure('Expired', refused ? 'proxy' : 'too old'));
    }
  });

  test('the server ends a quiet watch, after a bookmark', async () => {
    const { changes, ended } = await watch(await connect(proxy.kubeconfig, { watchSeconds: 4 }));
    await fixture.put(web);
    expect(await ended).toBeUndefined();
    expect(changes.at(-1)).toEqual({ type: 'Bookmark', version: expect.stringMatching(/^\d+$/) });
  });

  test('a watch that goes silent or is cut fails, and closing the store ends one', async () => {
    const silent = await watch(await connect(proxy.kubeconfig, { watchSeconds: 2, watchGraceMs: 100 }));
    proxy.silenceWatches();
    expect(await silent.ended).toMatchObject(failure('Unavailable', 'went silent'));
    const store = await connect();
    await eventually(() => proxy.openWatches() === 0);
    const cut = await watch(store);
    proxy.cutWatches();
    expect(await cut.ended).toMatchObject(failure('Unavailable', 'broke'));
    await eventually(() => proxy.openWatches() === 0);
    const closed = await watch(store);
    await store.close();
    expect(await closed.ended).toBeUndefined();
  });
});

describe('credentials', () => {
  test('a refused token is read again from its file or its kubeconfig', async () => {
    const fromFile = await connect(fixture.api.writeKubeconfig({ tokenFile: file('token', 'revoked') }));
    const path = fixture.api.writeKubeconfig({ token: 'revoked' });
    const fromConfig = await connect(path);
    await expect(whoAmI(fromFile)).rejects.toMatchObject(failure('Unauthorized', 'refused our credentials'));
    file('token', `${fixture.api.tokenOf('deployer')}\n`);
    fixture.api.writeKubeconfig({ path, user: 'tenant' });
    expect([await whoAmI(fromFile), await whoAmI(fromConfig)]).toEqual(['deployer', 'tenant']);
  });

  test('credentials are read again before they fail, and a half-written file is passed over', async () => {
    const path = fixture.api.writeKubeconfig({ user: 'deployer' });
    const store = await connect(path, { credentialsMs: 0 });
    writeFileSync(path, '{"clus');
    for (let i = 0; i < 3; i++) expect(await whoAmI(store)).toBe('deployer');
    fixture.api.writeKubeconfig({ path, user: 'tenant' });
    await eventually(async () => (await whoAmI(store)) === 'tenant');
  });

  test('an exec plugin beside the kubeconfig is run, and its failure is shown', async () => {
    const exec = { apiVersion: 'client.authentication.k8s.io/v1', command: './plugin' };
    const path = edited(({ user }) => (user.user = { exec }));
    file('plugin', `#!/bin/sh\necho '${JSON.stringify({ status: { token: fixture.api.tokenOf('deployer') } })}'`);
    expect(await whoAmI(await connect(path))).toBe('deployer');
    file('plugin', '#!/bin/sh\necho please log in >&2; exit 1');
    await expect(connect(path)).rejects.toMatchObject(failure('Unauthorized', 'please log in'));
  });

  test("a plugin's prompt is shown while it waits", async () => {
    const kubeconfig = edited(({ user }) => (user.user = { exec: EXEC }));
    const signedIn = join(fixture.api.directory, 'signed-in');
    const wait = `while [ ! -e ${signedIn} ]; do sleep 0.05; done`;
    file(
      'plugin',
      `#!/bin/sh\necho enter the code ABCD >&2\n${wait}\n${printCredential({ token: fixture.api.tokenOf('admin') })}`,
    );
    const command = cli.start(['get', 'budgets', '--kubeconfig', kubeconfig]);
    await eventually(() => expect(command.seen.stderr).toBe('enter the code ABCD\n'));
    file('signed-in', '');
    expect((await command.ended).code).toBe(0);
  });

  test('a plugin is told of the cluster what kubectl tells it, and is not run again until its credential expires', async () => {
    const told = join(fixture.api.directory, 'told');
    const path = edited(({ user, cluster }) => {
      user.user = { exec: { ...EXEC, provideClusterInfo: true } };
      cluster.extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'hub' } }];
    });
    const plugin = (status: object) =>
      file('plugin', `#!/bin/sh\nprintf '%s\\n' "$KUBERNETES_EXEC_INFO" >> ${told}\n${printCredential(status)}`);
    const runs = () =>
      readFileSync(told, 'utf8')
        .trim()
        .split(/\n+/)
        .map((line) => JSON.parse(line));
    plugin({ clientCertificateData: certificate.cert, clientKeyData: certificate.key });
    await fixture.api.kubectl('--kubeconfig', path, 'get', '--raw', '/version');
    const store = await connect(path, { credentialsMs: 0 });
    for (let i = 0; i < 5; i++) expect(await whoAmI(store)).toBe('holder');
    expect(runs()).toEqual([runs()[0], runs()[0]]);
    expect(runs()[0].spec.cluster.config).toEqual({ audience: 'hub' });

    plugin({ token: fixture.api.tokenOf('tenant'), expirationTimestamp: '2020-01-01T00:00:00Z' });
    const expiring = await connect(path, { credentialsMs: 0 });
    await eventually(async () => (await whoAmI(expiring)) === 'tenant' && runs().length > 3);
  });

  test('a plugin that is missing, needs a terminal or prints nonsense is named, and its output is not quoted', async () => {
    const fails = (exec: object, words: RegExp) =>
      expect(connect(edited(({ user }) => (user.user = { exec: { ...EXEC, ...exec } })))).rejects.toThrow(words);
    file('plugin', '#!/bin/sh\necho secret');
    await fails({ command: './absent', installHint: 'get it from us' }, /absent is not installed; get it from us$/);
    await fails({ command: 'false' }, /plugin false exited with 1$/);
    await fails({}, /plugin printed no ExecCredential with a token or a certificate$/);
    const kubeconfig = edited(({ user }) => (user.user = { exec: { ...EXEC, interactiveMode: 'Always' } }));
    expect((await cli.run(['get', 'budgets', '--kubeconfig', kubeconfig])).stderr).toContain('not a terminal');
  });

  test('a client certificate is used, from files or as data, and its end is known', async () => {
    const { cert, key } = certificate;
    file('client.crt', cert);
    file('client.key', key);
    const forms = [
      { 'client-certificate': 'client.crt', 'client-key': 'client.key' },
      { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) },
    ];
    for (const form of forms) {
      const store = await connect(edited(({ user }) => (user.user = form)));
      expect(await whoAmI(store)).toBe('holder');
      expect(Math.round((store.credentialExpiresAtMs! - Date.now()) / 86_400_000)).toBeGreaterThanOrEqual(365);
    }
  });

  test('it impersonates whom kubectl would', async () => {
    const whom = {
      as: 'deployer',
      'as-uid': '42',
      'as-groups': ['a', 'b'],
      'as-user-extra': { 'example.com/why': ['x'] },
    };
    const path = edited(({ user }) => Object.assign(user.user, whom));
    const { status } = JSON.parse(await fixture.api.kubectl('--kubeconfig', path, 'auth', 'whoami', '-o', 'json'));
    expect(status.userInfo).toMatchObject({ uid: '42', extra: { 'example.com/why': ['x'] } });
    expect(await userInfoOf(await connect(path))).toEqual(status.userInfo);
  });

  test('proxy-url is followed, through one tunnel', async () => {
    const { url, asked, close } = await startTunnel();
    const store = await connect(edited(({ cluster }) => (cluster['proxy-url'] = url)));
    expect([await whoAmI(store), await whoAmI(store), asked.length]).toEqual(['admin', 'admin', 1]);
    close();
  });

  test('a proxy that is down is named, without its password', async () => {
    const host = `127.0.0.1:${await freePort()}`;
    const store = await connect(edited(({ cluster }) => (cluster['proxy-url'] = `http://me:secret@${host}`)));
    const error = await store.list(BUDGET).catch((failure: unknown) => failure);
    expect(String(error)).toContain(`through the proxy ${host}: `);
    expect(String(error)).not.toContain('secret');
  });

  test('a SOCKS proxy is given the name of the server to resolve', async () => {
    const received: Buffer[] = [];
    // It accepts the greeting, and hangs up on the request that follows.
    const proxy = createTcpServer((socket) =>
      socket.on('data', (data) => (received.push(data) === 1 ? socket.write(Buffer.from([5, 0])) : socket.destroy())),
    );
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const settings = {
      server: 'https://hub.invalid',
      'proxy-url': `socks5://127.0.0.1:${(proxy.address() as any).port}`,
    };
    const store = await connect(edited(({ cluster }) => Object.assign(cluster, settings)));
    await expect(store.list(BUDGET)).rejects.toThrow('through the proxy');
    proxy.close();
    expect(String(received[1])).toContain('hub.invalid');
  });

  test('HTTPS_PROXY is followed, except to loopback', async () => {
    const { url, asked, close } = await startTunnel();
    const list = (kubeconfig: string) =>
      cli.run(['get', 'budgets', '--kubeconfig', kubeconfig], { env: { HTTPS_PROXY: url } });
    expect([(await list(fixture.api.kubeconfig)).code, asked]).toEqual([0, []]);
    const remote = edited(({ cluster }) =>
      Object.assign(cluster, { server: 'https://hub.invalid:6443', 'tls-server-name': 'kubernetes' }),
    );
    expect(await list(remote)).toMatchObject({ code: 0 });
    expect(new Set(asked)).toEqual(new Set(['hub.invalid:6443']));
    close();
  });

  test('of several kubeconfigs, the first to say a thing wins', async () => {
    const paths = [
      join(fixture.api.directory, 'missing'),
      fixture.api.writeKubeconfig({ user: 'tenant' }),
      fixture.api.kubeconfig,
    ];
    expect(await whoAmI(await connect(paths.join(delimiter)))).toBe('tenant');
  });

  test('what cannot work says why', async () => {
    const list = async (path: string) => (await connect(path)).list(BUDGET);
    const fails = (attempt: Promise<unknown>, words: string | RegExp) => expect(attempt).rejects.toThrow(words);
    await fails(connectKubernetes({}), '--kubeconfig FILE or --in-cluster');
    await fails(
      connectKubernetes({ kubeconfig: fixture.api.kubeconfig, context: 'prod' }),
      'no context "prod"; it has test',
    );
    await fails(list(join(fixture.api.directory, 'missing')), 'cannot read the kubeconfig');
    await fails(list(file('broken', 'a: 1\ntoken: "secret')), /not valid YAML at line 2$/);
    await fails(list(edited(({ config }) => (config.users = []))), 'no user "admin"');
    await fails(list(edited(({ cluster }) => delete cluster['certificate-authority'])), 'TLS with the API server');
    await fails(list(edited(({ cluster }) => (cluster['tls-server-name'] = 'other.example'))), 'other.example');
    await fails(list(fixture.api.writeKubeconfig({ user: 'deployer' })), /"deployer" cannot list.*RBAC/);
  });
});

describe('apply', () => {
  test('a misspelt field refuses the whole input', async () => {
    const applying = fixture.store.apply(documents(web, budget('db', { minAvailable: 1, minReadySecond: 9 })));
    await expect(applying).rejects.toMatchObject(failure('Invalid', /document 2: .*minReadySecond/));
    expect(await listAll(fixture.store, BUDGET)).toEqual([]);
  });

  test('an object that appeared after the rights were checked is not overwritten', async () => {
    await fixture.put(budget('web', { maxUnavailable: 0 }));
    const late = {
      kind: BUDGET,
      object: budget('web', { maxUnavailable: 9 }),
      source: 'request',
      admittedOver: 'none',
    };
    await expect(fixture.store.apply([late])).rejects.toMatchObject({ reason: 'Conflict' });
  });

  test('an eviction that has already run is not filed again', async () => {
    const at = (phase: string) => ({ ...eviction('web', phase.toLowerCase()), status: { phase } });
    const { apiVersion, kind } = KUBEFLEET_EVICTION;
    const theirs = {
      ...eviction('web', 'c1'),
      apiVersion,
      kind,
      status: { conditions: [condition('Executed', 'False')] },
    };
    const applied = await fixture.store.apply(documents(at('Evicted'), at('Evicting'), theirs, at('Waiting')));
    expect(applied.map(({ outcome }) => outcome)).toEqual(['skipped', 'skipped', 'skipped', 'created']);
    expect(applied[0]?.note).toContain('evict again');
    expect((await listAll(fixture.store, EVICTION)).map(({ spec, status }) => [spec.clusterName, status])).toEqual([
      ['waiting', undefined],
    ]);
  });

  test('a conflict is tried again, and a failure after the dry run says how far it got', async () => {
    const store = await connect();
    const real = (plural: string) => (seen: any) =>
      seen.method === 'POST' && seen.path.includes(plural) && !seen.path.includes('dryRun');
    proxy.refuse(409, { match: real(BUDGET.plural) });
    proxy.refuse(503, { match: real(EVICTION.plural) });
    const applying = store.apply(documents(eviction('web', 'c1'), web));
    await expect(applying).rejects.toMatchObject(
      failure('Unavailable', /document 1: .*1 of 2 objects had been applied/),
    );
  });
});

test('an etcd that has reached its quota is named', async () => {
  const store = await connect(fixture.api.kubeconfig);
  const etcd = (path: string, body: object) =>
    fetch(`${fixture.api.etcdUrl}/v3/maintenance/${path}`, { method: 'POST', body: JSON.stringify(body) });
  const { header }: any = await (await etcd('status', {})).json();
  const alarm = (action: string) => etcd('alarm', { action, memberID: header.member_id, alarm: 'NOSPACE' });
  expect(await store.whyUnwritable()).toBeUndefined();
  await alarm('ACTIVATE');
  await expect(store.create(BUDGET, web).finally(() => alarm('DEACTIVATE'))).rejects.toThrow('space exceeded');
  expect(await store.whyUnwritable()).toContain('has reached its quota');
});
