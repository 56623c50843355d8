// KubeFleet guards MemberClusters with a webhook that fails closed, and that its hub agent serves.
import { afterEach, expect, test } from '@jest/globals';
import { DRAIN } from '#api/kind';
import { MEMBER } from '#kubefleet/kinds';
import { freePort } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { clusterNames, drain, guarded, member, yamlOf } from '#testing/objects';
import { said } from '#testing/said';
import { useHub } from '#testing/test-hub';

const hub = useHub();
const mend = () => hub.fixture.api.kubectl('delete', 'validatingwebhookconfiguration', 'fleet', '--ignore-not-found');
afterEach(mend);

/** A fleet too large for the barrier to list, whose webhook has nothing listening. */
async function fleetWithWebhookDown() {
  await hub.put(
    clusterNames(30)
      .map((name) => member(name))
      .slice(3),
    guarded('web'),
  );
  const webhook = {
    name: 'fleet.membercluster.validating',
    clientConfig: { url: `https://127.0.0.1:${await freePort()}` },
    rules: [
      {
        operations: ['UPDATE'],
        apiGroups: ['cluster.kubernetes-fleet.io'],
        apiVersions: ['*'],
        resources: ['memberclusters'],
      },
    ],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  const header = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' };
  await hub.fixture.api.kubectlWithInput(
    yamlOf({ ...header, metadata: { name: 'fleet' }, webhooks: [webhook] }),
    'create',
    '-f',
    '-',
  );
  const annotate = () =>
    hub.store.patch(MEMBER, { name: 'c9' }, { metadata: { annotations: { a: String(Math.random()) } } });
  await eventually(() => expect(annotate()).rejects.toThrow('failed calling webhook'));
  await hub.start();
}

test('while it is down, evictions are still decided', async () => {
  await fleetWithWebhookDown();
  expect(await hub.evict('web', 'c1')).toMatchObject({ phase: 'Evicted' });
  expect(await hub.evict('web', 'c2')).toMatchObject({ code: 'BudgetExhausted' });
});

test('a drain names it as its blocker, and goes on once it is back', async () => {
  await fleetWithWebhookDown();
  await hub.store.create(DRAIN, drain('d', { clusterNames: ['c1'] }));
  expect(await hub.drainStatus('d', ({ blockers }) => blockers)).toMatchObject({
    blockers: [{ code: 'WriteRefused', message: said(/c1 cannot be cordoned.*fleet.membercluster.validating/) }],
  });
  await mend();
  await hub.drainStatus('d', 'Drained');
});
