// Three real API servers as members, the first of them the hub's too, and two hub processes with the shipped roles.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { HOLD_MS } from '#pods/decision/holds';
import { startApiServer, type ApiServer } from '#testing/api-server';
import { selfSigned } from '#testing/certificate';
import { useCli, type ServedHub } from '#testing/cli';
import { binary, freePort } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { member, yamlOf, ZONE } from '#testing/objects';
import { kubeconfigOf, memberOn, podBudget, READER, type MemberCluster } from './pods/member.js';

const LANES = Array.from({ length: 10 }, (_, index) => `race-${index}`);
const ONE = { maxUnavailable: 1 };
const BUDGETS: Record<string, object> = {
  ...Object.fromEntries(
    [...LANES, 'drain', 'dry', 'local', 'same-name', 'away', 'free', 'owners', 'bare'].map((name) => [name, ONE]),
  ),
  zones: { zones: { topologyKey: ZONE } },
  single: { clusterSelector: { matchLabels: { [ZONE]: 'a' } }, zones: { topologyKey: 'zone', source: 'Pod' } },
  shards: { partitions: { podNameRegex: 'ingester-zone-[a-z]-([0-9]+)' } },
};
const DRY = { deleteOptions: { dryRun: ['All'] } };
const refusal = (pattern: string) =>
  expect.stringMatching(new RegExp(`^429 admission webhook "pods.unmoor.dev" denied the request: ${pattern}`));

const cli = useCli();
const servers: ApiServer[] = [];
const hubs: ServedHub[] = [];
const flags: string[][] = [];
let members: MemberCluster[] = [];
let [a, b, c] = [] as unknown as [MemberCluster, MemberCluster, MemberCluster];
const each = <T>(task: (one: MemberCluster) => Promise<T>) => Promise.all(members.map(task));
const apply = (one: MemberCluster, yaml: string) =>
  one.api.kubectlWithInput(yaml, 'apply', '--validate=false', '-f', '-');
const statusOf = async (name: string) => (await hubs[0]!.rest('GET', `pod-budgets/${name}`)).body.status;

async function restartHubs() {
  await Promise.all(hubs.splice(0).map((hub) => hub.kill('SIGKILL')));
  hubs.push(...(await Promise.all(flags.map((own) => cli.serve(...own)))));
  await Promise.all(hubs.map((hub) => hub.ready()));
}

/** One pod in each cluster. Gives their owners. */
const quorum = (namespace: string, node?: string) =>
  each(async (one) => {
    const owner = await one.workload(namespace, 1);
    await one.pod(namespace, 'db-0', { owner, node });
    return owner;
  });

beforeAll(async () => {
  const start = async (name: string) => {
    const api = await startApiServer({ crds: name === 'a' ? ['unmoor', 'small-kubefleet'] : [], users: [READER] });
    servers.push(api);
    const one = await memberOn(name, api);
    await Promise.all(Object.keys(BUDGETS).map(one.namespace));
    return one;
  };
  members = [a, b, c] = await Promise.all([start('a'), start('b'), start('c')]);
  const secrets = members.map((one) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: one.name, namespace: 'fleet-unmoor-members', labels: { 'unmoor.dev/member': '' } },
    stringData: { kubeconfig: kubeconfigOf(one) },
  }));
  const clusters = members.map(({ name }) => member(name, { labels: { [ZONE]: name } }));
  await apply(
    a,
    yamlOf(
      secrets,
      clusters,
      Object.entries(BUDGETS).map(([name, spec]) => podBudget(name, spec)),
    ),
  );

  const { cert, key } = await selfSigned();
  const [certFile, secret] = [cli.write('tls.crt', cert), cli.write('secret', randomBytes(32).toString('hex'))];
  const ports = [await freePort(), await freePort()];
  const shared = [
    '--kubeconfig',
    a.api.hubKubeconfig,
    '--webhook-cert',
    certFile,
    '--webhook-key',
    cli.write('tls.key', key),
    '--webhook-secret-file',
    secret,
  ];
  const elect = ['--leader-elect', '--leader-elect-namespace', 'fleet-unmoor', '--leader-elect-lease', '3s'];
  const access = [
    ['--member-kubeconfig', cli.write('members', kubeconfigOf(...members))],
    ['--member-secrets', 'fleet-unmoor-members'],
  ];
  flags.push(
    ...access.map((own, index) => [
      ...shared,
      ...elect,
      ...own,
      '--database',
      `${index}.db`,
      '--webhook-port',
      `${ports[index]}`,
    ]),
  );
  // Member b calls the second hub, so that every race is between processes too.
  const configure = async (one: MemberCluster) => {
    const url = `https://127.0.0.1:${ports[one === b ? 1 : 0]}`;
    const { stdout, stderr } = await cli.run([
      'webhook-config',
      one.name,
      '--webhook-url',
      url,
      '--webhook-secret-file',
      secret,
      '--webhook-ca',
      certFile,
      '--kubeconfig',
      a.api.kubeconfig,
    ]);
    expect(stderr).toBe('');
    await apply(one, stdout);
  };
  await Promise.all([restartHubs(), each(configure)]);
  await each(async (one) => {
    await one.pod('bare', 'db-0');
    await eventually(async () => expect(await one.evict('bare', 'db-0', DRY)).toEqual(refusal('BudgetMisconfigured')));
  });
}, 300_000);

afterAll(async () => {
  for (const one of members) one.close();
  await Promise.all(servers.map((api) => api.stop()));
});

/** The member's own budget, which has no controller to ever allow anything. */
const refuseLocally = (one: MemberCluster, namespace: string) =>
  one.must('POST', `/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`, {
    metadata: { name: 'own' },
    spec: { minAvailable: 1, selector: { matchLabels: { app: 'db' } } },
  });

// Holds take their time, so these two begin here and end after the tests below.
let [heldFromMs, heldByMs] = [0, 0];
test('a reservation stands while its request could land, also through a restart of the hubs', async () => {
  const [[owner]] = await Promise.all([quorum('same-name'), quorum('local'), refuseLocally(a, 'local')]);
  heldFromMs = Date.now();
  expect(await a.evict('local', 'db-0')).toMatch(/^429 Cannot evict pod as it would violate/);
  expect(await a.evict('same-name', 'db-0')).toBe('evicted');
  heldByMs = Date.now();
  await a.pod('same-name', 'db-0', { owner });

  await restartHubs();
  expect(await b.evict('local', 'db-0')).toEqual(refusal('BudgetExhausted: .*a/db-0 is being evicted'));
  expect(await b.evict('same-name', 'db-0')).toEqual(
    refusal('BudgetExhausted: .*a/db-0 is within reach of an admitted eviction'),
  );
});

function drain(one: MemberCluster, ...more: string[]) {
  const seen = { output: '', done: undefined as boolean | undefined };
  const args = [
    '--kubeconfig',
    one.api.kubeconfig,
    '--cache-dir',
    `${one.api.directory}/cache`,
    'drain',
    '--timeout=150s',
    ...more,
  ];
  const child = execFile(binary('kubectl'), args, (error) => (seen.done = !error));
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk) => (seen.output += String(chunk)));
  return seen;
}

async function drainInTurn() {
  await each((one) => one.must('POST', '/api/v1/nodes', { metadata: { name: 'old' } }));
  const owners = await quorum('drain', 'old');
  let left = members.map((one, index) => ({ one, owner: owners[index], seen: drain(one, 'old') }));
  while (left.length > 0) {
    const first = await eventually(() => left.find(({ seen }) => seen.done) ?? false);
    left = left.filter((other) => other !== first);
    await first.one.pod('drain', 'db-1', { owner: first.owner, ready: false });
    for (const { seen, one } of left) {
      await eventually(() =>
        expect(seen.output).toMatch(/will retry after 5s.*BudgetExhausted: drain\/drain has 2 of 3 pods available/),
      );
      expect(await one.evict('drain', 'db-0')).toEqual(refusal('BudgetExhausted: .*db-1 is not Ready'));
    }
    await first.one.setStatus('drain', 'db-1');
  }
  expect(await each((one) => one.names('drain'))).toEqual([['db-1'], ['db-1'], ['db-1']]);
}

/** On a starved machine a request may run out of time, which evicts nothing. It is then sent again, as a drain would. */
const decided = (one: MemberCluster, namespace: string, name: string) =>
  eventually(
    async () => {
      const answer = await one.evict(namespace, name);
      expect(answer).not.toMatch(/ViewStale|cannot be seen|failed calling webhook/);
      return answer;
    },
    { timeoutMs: 120_000 },
  );

async function race(namespace: string, rounds: number) {
  const owners = await quorum(namespace);
  for (let round = 0; round < rounds; round++) {
    for (const left = [...members]; left.length > 0;) {
      const answers = await Promise.all(left.map((one) => decided(one, namespace, `db-${round}`)));
      expect(answers.toSorted()).toEqual([
        ...left.slice(1).map(() => refusal('BudgetExhausted: .* of 3 pods')),
        'evicted',
      ]);
      const [gone] = left.splice(answers.indexOf('evicted'), 1);
      await gone!.pod(namespace, `db-${round + 1}`, { owner: owners[members.indexOf(gone!)] });
    }
  }
}

test('three kubectl drains at once take a quorum in turn', drainInTurn, 180_000);

test('in 100 races, a quorum loses one pod at a time', async () => {
  await Promise.all(LANES.map((namespace) => race(namespace, 10)));
}, 400_000);

test('kubectl drain --dry-run=server is judged, and reserves nothing', async () => {
  await c.must('POST', '/api/v1/nodes', { metadata: { name: 'dry' } });
  await quorum('dry', 'dry');
  expect(await c.api.kubectl('drain', 'dry', '--dry-run=server')).toContain('drained (server dry run)');
  expect(await b.evict('dry', 'db-0', { apiVersion: 'policy/v1beta1' })).toBe('evicted');
  expect(await c.evict('dry', 'db-0', DRY)).toEqual(refusal('BudgetExhausted'));
  expect(await c.evict('dry', 'db-0', { apiVersion: 'policy/v1beta1' })).toEqual(refusal('BudgetExhausted'));
});

test('many pods of one zone go at once, and none of another', async () => {
  const names = ['db-0', 'db-1', 'db-2', 'db-3'];
  await each(async (one) => {
    const owner = await one.workload('zones', names.length);
    await Promise.all(names.map((name) => one.pod('zones', name, { owner })));
  });
  expect(await b.evict('zones', 'db-0')).toBe('evicted');
  const [ofA, ofB, ofC] = await each((one) => Promise.all(names.slice(1).map((name) => one.evict('zones', name))));
  expect(ofB).toEqual(Array(3).fill('evicted'));
  expect([...ofA!, ...ofC!]).toEqual(Array(6).fill(refusal('ZoneDisrupted: .* of 4 pods down .* in zone b')));
});

test('one cluster, with zones by pod label', async () => {
  const owner = await a.workload('single', 4);
  await Promise.all(
    ['x-0', 'x-1', 'y-0', 'y-1'].map((name) => a.pod('single', name, { owner, labels: { zone: name[0] } })),
  );
  expect([await a.evict('single', 'x-0'), await a.evict('single', 'x-1')]).toEqual(['evicted', 'evicted']);
  expect(await a.evict('single', 'y-0')).toEqual(refusal('ZoneDisrupted'));
  await Promise.all(['x-2', 'x-3'].map((name) => a.pod('single', name, { owner, labels: { zone: 'x' } })));
  expect(await a.evict('single', 'y-0')).toBe('evicted');
});

test('pods of different partitions go together, and two of one do not', async () => {
  await each(async (one) => {
    const owner = await one.workload('shards', 2);
    await Promise.all([0, 1].map((shard) => one.pod('shards', `ingester-zone-${one.name}-${shard}`, { owner })));
  });
  expect(await a.evict('shards', 'ingester-zone-a-0')).toBe('evicted');
  expect(await b.evict('shards', 'ingester-zone-b-0')).toEqual(
    refusal('PartitionDisrupted: partition 0 .* 1 of 3 pods down'),
  );
  expect(await b.evict('shards', 'ingester-zone-b-1')).toBe('evicted');
  expect(await b.evict('shards', 'ingester-zone-b-0')).toEqual(refusal('PartitionDisrupted'));
});

test('unselected, finished and Pending pods go while the budget allows nothing', async () => {
  const [owner] = await quorum('free');
  expect(await b.evict('free', 'db-0')).toBe('evicted');
  await a.pod('free', 'other', { labels: { app: 'other' } });
  for (const phase of ['Pending', 'Succeeded', 'Failed'])
    await a.pod('free', phase.toLowerCase(), { owner, phase, ready: false });
  for (const name of ['other', 'pending', 'succeeded', 'failed']) expect(await a.evict('free', name)).toBe('evicted');
  expect(await a.evict('free', 'db-0')).toEqual(refusal('BudgetExhausted'));
});

test("expected comes from a Deployment's and a custom resource's scale, and never from pods with no owner", async () => {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const subresources = { scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } };
  await b.must('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'herds.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Herd', plural: 'herds' },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources }],
    },
  });
  const herds = '/apis/example.com/v1/namespaces/owners/herds';
  const herd = await eventually(() =>
    b.must('POST', herds, { apiVersion: 'example.com/v1', kind: 'Herd', metadata: { name: 'db' }, spec: { size: 3 } }),
  );
  await b.pod('owners', 'db-0', { owner: herd });
  const deployment = await a.workload('owners', 2, { kind: 'Deployment' });
  for (const name of ['old', 'new'])
    await a.pod('owners', name, {
      owner: await a.workload('owners', 7, { kind: 'ReplicaSet', name, owner: deployment }),
    });
  expect(await a.evict('owners', 'old')).toEqual(refusal('BudgetExhausted: owners/owners has 3 of 5 pods'));
  await b.must('PATCH', `${herds}/db`, { spec: { size: 1 } });
  expect(await a.evict('owners', 'old')).toBe('evicted');

  expect(await a.evict('bare', 'db-0')).toEqual(refusal('BudgetMisconfigured: .*no owner that has a scale'));
  await a.must('PATCH', '/apis/unmoor.dev/v1beta1/fleetpoddisruptionbudgets/bare', {
    spec: { maxUnavailable: null, minAvailable: 2 },
  });
  expect(await a.evict('bare', 'db-0')).toBe('evicted');
  expect(await b.evict('bare', 'db-0')).toEqual(refusal('BudgetExhausted'));
});

test('status, history and Events tell of it, with one entry for many retries', async () => {
  await eventually(async () =>
    expect(await statusOf('free')).toMatchObject({
      clusters: 3,
      expected: 3,
      available: 2,
      required: 2,
      disruptionsAllowed: 0,
    }),
  );
  expect((await hubs[0]!.run(['get', 'pod-budgets'])).stdout).toMatch(/^free .* 3 +2 +2 +0 +BudgetExhausted/m);
  for (let retry = 0; retry < 6; retry++) await a.evict('free', 'db-0');
  await a.evict('free', 'db-0', DRY);
  const blocked = await eventually(async () => {
    const { items } = (await hubs[0]!.rest('GET', 'history?kind=FleetPodDisruptionBudget&name=free')).body;
    const found = items.filter(({ event }) => event === 'Blocked');
    expect(found[0]).toMatchObject({
      cluster: 'a',
      code: 'BudgetExhausted',
      requestedBy: 'admin',
      budgets: [{ available: 2 }],
    });
    return found;
  });
  // Two only if the retries straddled the end of a period.
  expect(blocked.length).toBeLessThanOrEqual(2);
  await eventually(async () => {
    const events = await a.api.kubectl('events', '--for', 'fleetpoddisruptionbudget/free');
    expect(events.match(/Warning +Blocked .* BudgetExhausted: pod free\/db-0 in a: /g)).toHaveLength(1);
  });
});

test("neither a pod that its own cluster kept, nor one that returned under its name, outlasts the request's life", async () => {
  for (const namespace of ['local', 'same-name']) {
    await eventually(
      async () => {
        const askedMs = Date.now();
        const answer = await b.evict(namespace, 'db-0');
        if (answer === 'evicted') return Date.now() > heldFromMs + HOLD_MS ? 'on time' : 'early';
        return askedMs > heldByMs + HOLD_MS ? `late: ${answer}` : false;
      },
      { timeoutMs: 2 * HOLD_MS },
    ).then((outcome) => expect(outcome).toBe('on time'));
  }
});

test('an unreachable member counts as down, and its pods are still expected after a restart', async () => {
  await quorum('away');
  await eventually(async () => expect(await statusOf('away')).toMatchObject({ expected: 3, disruptionsAllowed: 1 }));
  await c.api.kill();
  await restartHubs();
  for (const one of [a, b])
    expect(await one.evict('away', 'db-0')).toEqual(
      refusal('BudgetExhausted: away/away has 2 of 3 pods.*c cannot be seen and counts as down'),
    );
  await eventually(async () =>
    expect(await statusOf('away')).toMatchObject({ expected: 3, available: 2, unseenClusters: ['c'] }),
  );
  expect((await hubs[0]!.run(['doctor'])).stdout).toMatch(/MemberUnreachable +away +c cannot be seen/);
});
