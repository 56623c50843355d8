// Budgets that vanish with their CRD, or behind a 404, must not read as "no budget".
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { crdsAsYaml } from '#api/crds';
import { EVICTION } from '#api/kind';
import { CRD } from '#api/revisions';
import { KUBEFLEET_BUDGET, MEMBER, WORK } from '#kubefleet/kinds';
import { connectKubernetes } from '#store/kubernetes/store';
import { eventually } from '#testing/eventually';
import { smallFleetCrds } from '#testing/fleet-crds';
import { budget, clusterNames, drain, kubeFleetBudget, memberBudget, pickN, work } from '#testing/objects';
import { placed, useHub } from '#testing/test-hub';
import { parseYamlDocuments } from '#testing/parse-yaml';

const hub = useHub({ crds: ['unmoor', 'small-kubefleet'] });
const THREE = clusterNames(3);
const CRDS = parseYamlDocuments(`${crdsAsYaml()}\n---\n${smallFleetCrds()}`);
const deleted: string[] = [];
async function deleteCrd(name: string) {
  await hub.fixture.api.kubectl('delete', 'crd', name);
  deleted.push(name);
}
async function reinstall() {
  for (const name of deleted.splice(0))
    await hub.fixture.api.installCrds(JSON.stringify(CRDS.find((crd) => crd.metadata.name === name)));
}
/** Creation times are whole seconds, so a CRD is known to be the younger only from the next one on. */
const aSecondAfter = (object: any) =>
  eventually(() => Date.now() >= Date.parse(object.metadata.creationTimestamp) + 1000);

afterEach(reinstall);

test.each([
  ['disruptionbudgets.unmoor.dev', budget],
  ['clusterresourceplacementdisruptionbudgets.placement.kubernetes-fleet.io', kubeFleetBudget],
])('deleting %s releases no waiting eviction, and nor does installing it again', async (crd, guard) => {
  await hub.put(placed('web', pickN(3), THREE), guard('web', { maxUnavailable: 0 }));
  const controllers = await hub.start({ checkCrds: true });
  const name = await hub.queue('web', 'c1');
  await hub.status(name, 'BudgetExhausted');
  await aSecondAfter(await hub.store.get(EVICTION, { name }));

  await deleteCrd(crd);
  expect((await hub.status(name, 'ViewStale')).message).toContain(crd);
  await reinstall();
  await eventually(() => expect(controllers.problems()).toEqual([]));
  await hub.status(name, ({ phase, message }) => phase === 'Waiting' && message.includes('was removed or replaced'));
  // A request that was filed since knew of no such budget.
  await aSecondAfter(await hub.store.get(CRD, { name: crd }));
  expect(await hub.ask('web', 'c2')).toMatchObject({ code: 'NoBudget' });
  expect(await hub.clustersOf('web')).toEqual(THREE);

  await hub.put(guard('web', { maxUnavailable: 1 }));
  expect(await hub.status(name)).toMatchObject({ phase: 'Evicted', code: 'WithinBudget' });
});

test('replacing the CRD of member budgets, while no hub runs, lets no waiting drain cordon', async () => {
  await hub.put(placed('web', pickN(3), THREE), memberBudget('none', { maxUnavailable: 0 }));
  const [filed] = await hub.put(drain('d', { clusterNames: ['c1'] }));
  await aSecondAfter(filed);
  await deleteCrd('memberdisruptionbudgets.unmoor.dev');
  await reinstall();
  await hub.start({ checkCrds: true });
  const { blockers } = await hub.drainStatus('d', (status) => status.blockers !== undefined);
  expect(blockers).toMatchObject([{ code: 'ViewStale', message: expect.stringContaining('was removed or replaced') }]);
  expect((await hub.store.get(MEMBER, { name: 'c1' }))!.spec.taints).toBeUndefined();
});

test('Works are listed without their manifests, and where the hub has no such kind the bindings decide', async () => {
  await hub.put(placed('web', pickN(3), THREE), { ...work('web', 'c1'), spec: { workload: { manifests: [] } } });
  const { items } = await hub.fixture.hubStore.list(WORK, { namespace: 'fleet-member-c1', metadataOnly: true });
  expect(items.map(({ metadata, spec }) => [metadata.name, spec])).toEqual([['web-work', undefined]]);
  await hub.store.patch(WORK, items[0]!.metadata, { metadata: { finalizers: null } });
  await deleteCrd('works.placement.kubernetes-fleet.io');
  await hub.start();
  await hub.put(drain('d', { clusterNames: ['c1'] }));
  await hub.drainStatus('d', 'Drained');
});

test.each<[string, Record<string, object>, string]>([
  ['nothing else answers either', {}, 'Unavailable'],
  [
    'discovery lists the kind',
    { [`/apis/${KUBEFLEET_BUDGET.apiVersion}`]: { resources: [{ name: KUBEFLEET_BUDGET.plural }] } },
    'Unavailable',
  ],
  [
    'discovery lists only its group',
    { '/apis': { groups: [{ versions: [{ groupVersion: KUBEFLEET_BUDGET.apiVersion }] }] } },
    'Unavailable',
  ],
  [
    'discovery lists its group without it',
    { [`/apis/${KUBEFLEET_BUDGET.apiVersion}`]: { resources: [] } },
    'NotInstalled',
  ],
  ['discovery lacks its group', { '/apis': { groups: [] } }, 'NotInstalled'],
])('a bare 404 from a proxy, where %s', async (_case, answers, reason) => {
  const proxy = createServer(({ url = '' }, response) => {
    response.writeHead(answers[url] ? 200 : 404).end(answers[url] ? JSON.stringify(answers[url]) : 'not found');
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  const cluster = { server: `http://127.0.0.1:${(proxy.address() as any).port}`, 'insecure-skip-tls-verify': true };
  const kubeconfig = join(hub.fixture.api.directory, 'proxy.kubeconfig');
  const entries = {
    clusters: [{ name: 'p', cluster }],
    users: [{ name: 'p', user: {} }],
    contexts: [{ name: 'p', context: { cluster: 'p', user: 'p' } }],
  };
  writeFileSync(kubeconfig, JSON.stringify({ apiVersion: 'v1', kind: 'Config', 'current-context': 'p', ...entries }));
  const store = await connectKubernetes({ kubeconfig });
  try {
    await expect(store.list(KUBEFLEET_BUDGET)).rejects.toMatchObject({ reason });
    await expect(store.get(KUBEFLEET_BUDGET, { name: 'web' })).rejects.toMatchObject({ reason });
  } finally {
    await store.close();
    proxy.close();
  }
});
