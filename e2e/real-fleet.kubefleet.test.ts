// unmoor beside KubeFleet's own hub agent and member agents. The tests share one fleet, and run in order.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { BINDING, MEMBER, NAMESPACED_BINDING, PLACEMENT } from '#kubefleet/kinds';
import { connectKubernetes } from '#store/kubernetes/store';
import { listAll, type Store } from '#store/port';
import { eventually } from '#testing/eventually';
import { kubeFleet } from '#testing/kubefleet-dir';
import { budget, pickAll, pickFixed, pickN, placement } from '#testing/objects';
import { putInto } from '#testing/put';
import { MINUTES, soon } from './real-fleet/operations.js';
import { startRealFleet, stopAll, type RealFleet } from './real-fleet/real-fleet.js';
import { startUnmoor, type Unmoor } from './real-fleet/unmoor.js';

const NAMES = ['m1', 'm2', 'm3', 'm4'];
const stops: (() => unknown)[] = [];
let fleet: RealFleet;
let cli: Unmoor;
let store: Store;

const unmoor = (...args: string[]) => cli.run(...args);
const json = (...args: string[]) => cli.json(...args);

/** The members that really hold the ConfigMap. */
async function holdersOf(name: string): Promise<string[]> {
  const found = NAMES.map((member) =>
    fleet.members[member]!.api.kubectl(
      'get',
      'configmaps',
      '-A',
      `--field-selector=metadata.name=${name}`,
      '-o',
      'name',
    ),
  );
  return (await Promise.all(found)).flatMap((text, index) => (text.trim() ? NAMES[index]! : []));
}

async function whole(key: string, copies: number): Promise<string[]> {
  return soon(async () => {
    const { bindings } = await json('status', key);
    const holders = await holdersOf(key.split('/').at(-1)!);
    expect(holders).toHaveLength(copies);
    expect(bindings.map(({ cluster, available }) => [cluster, available])).toEqual(holders.map((name) => [name, true]));
    return holders;
  });
}

/** A namespace of the same name, or the ConfigMap alone for a namespaced placement. */
async function place(key: string, policy: object) {
  const [namespace, name = namespace] = key.split('/') as [string, string?];
  const manifest = placement(key, policy);
  manifest.spec.resourceSelectors = [
    { group: '', version: 'v1', kind: key === name ? 'Namespace' : 'ConfigMap', name },
  ];
  manifest.spec.strategy = { rollingUpdate: { maxUnavailable: '100%', unavailablePeriodSeconds: 1 } };
  if (name === 'shop') manifest.spec.resourceSelectors[0].selectionScope = 'NamespaceOnly';
  if (key === name) await fleet.hub.kubectl('create', 'namespace', name);
  await fleet.hub.kubectl('-n', namespace, 'create', 'configmap', name, '--from-literal=a=b');
  await putInto(store, manifest);
}

beforeAll(async () => {
  const onStop = (stop: () => unknown) => stops.push(stop);
  fleet = await startRealFleet(NAMES, onStop);
  cli = await startUnmoor(fleet, onStop, '--serve-kubefleet-evictions');
  store = await connectKubernetes({ kubeconfig: fleet.hub.kubeconfig });
  onStop(() => store.close());
  await Promise.all([
    place('agent', pickAll()),
    place('web', pickN(2)),
    place('db', pickFixed('m1', 'm2')),
    place('shop', pickAll()),
  ]);
  await place('shop/cart', pickN(2));
  await putInto(
    store,
    budget('web', { maxUnavailable: 1 }),
    budget('shop/cart', { minAvailable: 1 }),
    budget('agent', { minAvailable: 3 }),
  );
  await Promise.all([whole('agent', 4), whole('web', 2), whole('db', 2), whole('shop/cart', 2)]);
}, 10 * MINUTES);

afterAll(() => stopAll(stops));

test(
  "an eviction removes the resources from the member, and the scheduler's replacement unblocks a waiting one",
  async () => {
    const [first, second] = (await whole('web', 2)) as [string, string];
    // With every cluster cordoned, no replacement can come.
    expect((await unmoor('cordon', ...NAMES)).code).toBe(0);
    expect((await json('evict', 'web', '--from', first)).status).toMatchObject({
      phase: 'Evicted',
      code: 'WithinBudget',
    });
    await soon(async () => expect(await holdersOf('web')).toEqual([second]));

    const waiting = cli.start('evict', 'web', '--from', second, '--wait', '5m');
    await soon(() => waiting.seen.stderr.includes('web has 1 of 2 clusters available'));
    const spares = NAMES.filter((name) => name !== first && name !== second);
    await unmoor('uncordon', ...spares);
    expect((await waiting.ended).code).toBe(0);
    expect(await whole('web', 2)).toEqual(spares);
    await unmoor('uncordon', first, second);
  },
  6 * MINUTES,
);

test(
  'a PickFixed copy comes back, as the message says, even to a cordoned cluster',
  async () => {
    await unmoor('cordon', 'm1');
    const { status } = await json('evict', 'db', '--from', 'm1');
    expect(status.message).toContain('the scheduler will bring the copy back');
    await soon(async () =>
      expect((await listAll(store, BINDING)).map(({ metadata }) => metadata.uid)).not.toContain(status.binding.uid),
    );
    expect(await whole('db', 2)).toEqual(['m1', 'm2']);
    await unmoor('uncordon', 'm1');
  },
  4 * MINUTES,
);

test(
  'a drain empties a cluster as planned, it stays empty, and uncordoning brings back only PickAll',
  async () => {
    expect((await json('plan', 'm1')).blockers.map(({ code }) => code)).toContain('Pinned');
    await store.delete(PLACEMENT, { name: 'db' });
    await soon(async () => expect(await holdersOf('db')).toEqual([]));
    const [target] = (await whole('shop/cart', 2)) as [string];
    const plan = await json('plan', target);
    const drained = await unmoor('drain', target, '--name', 'real', '--timeout', '4m');
    expect([plan.finishes, drained.code]).toEqual([true, 0]);
    const planned = plan.waves.flatMap(({ evictions }) => evictions.map(({ placement }) => placement));
    const { items } = await json('get', 'evictions');
    const done = items
      .filter(({ metadata }) => metadata.name.startsWith('real-'))
      .map(({ spec }) => [spec.placementNamespace, spec.placementName].filter(Boolean).join('/'));
    expect([...new Set(done)].sort()).toEqual(planned.sort());

    // A new placement proves that the scheduler has run since, and passed the cluster over.
    await place('late', pickAll());
    for (const [key, copies] of [
      ['late', 3],
      ['agent', 3],
      ['web', 2],
      ['shop/cart', 2],
    ] as const)
      expect(await whole(key, copies)).not.toContain(target);
    const bindings = [...(await listAll(store, BINDING)), ...(await listAll(store, NAMESPACED_BINDING))];
    expect(bindings.map(({ spec }) => spec.targetCluster)).not.toContain(target);

    await unmoor('uncordon', target);
    await whole('agent', 4);
    expect(await whole('web', 2)).not.toContain(target);
  },
  8 * MINUTES,
);

test(
  "KubeFleet's own drain tool works against unmoor, and is held to its budgets",
  async () => {
    const [target] = (await whole('web', 2)) as [string];
    const args = ['draincluster', '--hub-cluster-context', 'test', '--cluster-name', target];
    const drain = async () =>
      (await promisify(execFile)(kubeFleet('fleet'), args, { env: { KUBECONFIG: fleet.hub.kubeconfig } })).stderr;
    await whole('late', 4);
    // The tool leaves namespaced placements where they are, and unmoor does not take their namespace from under them.
    if ((await whole('shop/cart', 2)).includes(target)) {
      await unmoor('cordon', target);
      await unmoor('evict', 'shop/cart', '--from', target);
      await soon(async () => expect(await whole('shop/cart', 2)).not.toContain(target));
    }
    await putInto(store, budget('web', { maxUnavailable: 0 }));
    expect(await drain()).toMatch(/was not executed successfully for CRP web/);
    await soon(async () => expect(await holdersOf('agent')).not.toContain(target));
    expect(await holdersOf('web')).toContain(target);

    await putInto(store, budget('web', { maxUnavailable: 1 }));
    expect(await drain()).toContain(`drain was successful for cluster ${target}`);
    expect(await whole('web', 2)).not.toContain(target);
    await unmoor('uncordon', target);
  },
  6 * MINUTES,
);

test(
  'a stopped member agent stops counting after five minutes, though its binding still says Available',
  async () => {
    await putInto(store, budget('web', { maxUnavailable: 1 }));
    const [stopped, other] = (await whole('web', 2)) as [string, string];
    await fleet.members[stopped]!.agent.stop();
    const ask = async (cluster: string) => (await json('evict', 'web', '--from', cluster, '--dry-run')).status;
    expect(await ask(other)).toMatchObject({ phase: 'WouldEvict' });
    await eventually(
      async () => {
        expect((await ask(other)).message).toContain(`web has 1 of 2 clusters available (${stopped} is silent)`);
      },
      { timeoutMs: 6 * MINUTES, intervalMs: 10_000 },
    );
    const { status } = (await store.get(MEMBER, { name: stopped }))!;
    expect(Date.now() - Date.parse(status!.agentStatus![0]!.lastReceivedHeartbeat!)).toBeGreaterThan(5 * MINUTES);
    const stale = (await listAll(store, BINDING)).find(
      ({ metadata, spec }) => metadata.name.startsWith('web-') && spec.targetCluster === stopped,
    );
    expect(stale!.status!.conditions).toContainEqual(expect.objectContaining({ type: 'Available', status: 'True' }));

    const drained = await unmoor('drain', stopped, '--keep-pick-all');
    expect([drained.code, drained.stdout + drained.stderr]).toEqual([3, expect.stringContaining('MemberUnreachable')]);
    await fleet.members[stopped]!.agent.restart();
    expect(await whole('web', 2)).not.toContain(stopped);
  },
  12 * MINUTES,
);
