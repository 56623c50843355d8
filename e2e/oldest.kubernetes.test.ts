// The oldest Kubernetes that the docs and the chart name.
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { BUDGET } from '#api/kind';
import { FakeFleet } from '#fake-fleet/fake-fleet';
import { connectKubernetes, type KubernetesStore } from '#store/kubernetes/store';
import { startApiServer, type ApiServer } from '#testing/api-server';
import { useCli } from '#testing/cli';
import { eventually } from '#testing/eventually';
import { budget, guarded, member } from '#testing/objects';
import { parseYaml } from '#testing/parse-yaml';
import { putInto } from '#testing/put';
import { said } from '#testing/said';
import { runtime } from '#testing/test-hub';
import { findOldestApiServer } from '../libs/testing/src/find-binaries.js';
import { CHART, IMAGE, runHelm } from './chart/helm.js';
import { runPod } from './chart/kubelet.js';

const cli = useCli();
const cleanups: (() => unknown)[] = [];
let api: ApiServer;
let store: KubernetesStore;

beforeAll(async () => {
  api = await startApiServer({ program: findOldestApiServer(), crds: ['small-kubefleet'], withoutAccess: true });
  store = await connectKubernetes({ kubeconfig: api.kubeconfig });
  cleanups.push(api.stop, () => store.close());
  const install = ['install', 'unmoor', CHART, ...IMAGE, '--namespace', 'fleet-unmoor', '--create-namespace'];
  await runHelm(cli.home, install, api.kubeconfig);
}, 300_000);
afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

test('it is the version that the chart names', async () => {
  const { major, minor } = await store.request<any>('GET', '/version');
  expect(parseYaml(readFileSync(`${CHART}/Chart.yaml`, 'utf8')).kubeVersion).toBe(`>=${major}.${minor}.0-0`);
});

test("the chart's pod drains a cluster within its budget, and the admission policy guards force", async () => {
  const pod = await runPod(api, cli, 'fleet-unmoor', 'one');
  await eventually(async () => expect((await pod.probe('readiness')).status).toBe(200));
  await putInto(store, guarded('web'), member('c4'), budget('all', { placementSelector: {}, minAvailable: 3 }));
  const standIn = new FakeFleet({ store, runtime, delayMs: 40 }).start();
  cleanups.push(
    () => standIn.stop(),
    () => pod.kill('SIGKILL'),
  );
  const as = (user: string, ...args: string[]) => cli.run([...args, '--kubeconfig', api.writeKubeconfig({ user })]);

  expect(await as('admin', 'evict', 'web', '--from', 'c1')).toMatchObject({ code: 3, stdout: said(/BudgetExhausted/) });
  expect(await as('admin', 'drain', 'c1', '--replace-first')).toMatchObject({
    code: 0,
    stdout: said(/1 binding evicted/),
  });
  await api.kubectl('create', 'clusterrolebinding', 'operator', '--clusterrole=unmoor-operator', '--user=deployer');
  const forced = await as('deployer', 'evict', 'web', '--from', 'c2', '--force', '--reason', 'hurry');
  expect(forced.stderr).toContain('force needs the RBAC verb');
});

test.each<[string, boolean]>([
  ['tier', true],
  ['example.com/Tier_1', true],
  [`${'a'.repeat(253)}/${'b'.repeat(63)}`, true],
  ['not a key', false],
  ['a/b/c', false],
  ['', false],
  ['b'.repeat(64), false],
  [`${'a'.repeat(254)}/b`, false],
])('the label key %#, in a selector, is accepted: %s', async (key, isValid) => {
  const manifest = budget('keyed', { placementSelector: { matchLabels: { [key]: 'x' } }, minAvailable: 1 });
  const created = store.create(BUDGET, manifest).then(() => store.delete(BUDGET, manifest.metadata));
  if (isValid) await expect(created).resolves.toBeUndefined();
  else await expect(created).rejects.toThrow('must be a label key');
});
