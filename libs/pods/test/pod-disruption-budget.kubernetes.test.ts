// Our arithmetic against that of Kubernetes' own disruption controller.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connectKubernetes } from '#store/kubernetes/store';
import { startApiServer } from '#testing/api-server';
import { binary, startDaemon } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { fleetOf, placed, verdictOn } from '#testing/fleet-of';
import { binding, budget, clusterNames, pickN, STARTING } from '#testing/objects';

const VALUES = [0, 1, 2, 5, 12, '0%', '1%', '25%', '34%', '50%', '99%', '100%'];
const RULES = ['minAvailable', 'maxUnavailable'].flatMap((field) => VALUES.map((value) => ({ [field]: value })));
/** Expected copies, and how many are healthy. The last has one to spare, as in a surge. */
const WORKLOADS = [
  [1, 0],
  [1, 1],
  [2, 1],
  [2, 2],
  [3, 1],
  [3, 2],
  [3, 3],
  [7, 4],
  [7, 6],
  [7, 7],
  [10, 7],
  [10, 10],
  [3, 4],
] as const;

let api, client, controllerManager;
beforeAll(async () => {
  api = await startApiServer({ crds: [] });
  client = await connectKubernetes({ kubeconfig: api.kubeconfig });
  const flags = [
    `--kubeconfig=${api.kubeconfig}`,
    '--controllers=disruption',
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=500',
    '--kube-api-burst=500',
  ];
  controllerManager = await startDaemon(binary('controllerManager'), flags, () => Promise.resolve());
});
afterAll(async () => {
  await Promise.all([controllerManager?.stop(), client?.close()]);
  await api?.stop();
});

async function createWorkload(name: string, expected: number, healthy: number) {
  const [labels, spec] = [{ app: name }, { containers: [{ name: 'app', image: 'app' }] }];
  const selector = { matchLabels: labels };
  const set = await client.request('POST', '/apis/apps/v1/namespaces/default/replicasets', {
    metadata: { name },
    spec: { replicas: expected, selector, template: { metadata: { labels }, spec } },
  });
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', name, uid: set.metadata.uid, controller: true },
  ];
  for (let index = 0; index < Math.max(expected, healthy); index++) {
    const pod = await client.request('POST', '/api/v1/namespaces/default/pods', {
      metadata: { name: `${name}-${index}`, labels, ownerReferences },
      spec,
    });
    const status = {
      ...pod.status,
      phase: 'Running',
      conditions: [{ type: 'Ready', status: index < healthy ? 'True' : 'False' }],
    };
    await client.request('PUT', `/api/v1/namespaces/default/pods/${pod.metadata.name}/status`, { ...pod, status });
  }
  for (const [index, rule] of RULES.entries()) {
    await client.request('POST', '/apis/policy/v1/namespaces/default/poddisruptionbudgets', {
      metadata: { name: `${name}-${index}` },
      spec: { selector, ...rule },
    });
  }
}

function ours(expected: number, healthy: number, rule: object) {
  const clusters = clusterNames(Math.max(expected, healthy));
  const unhealthy = clusters.slice(healthy).map((name) => binding('web', name, { conditions: STARTING }));
  const [{ required, allowed }]: any = verdictOn(
    fleetOf(placed('web', pickN(expected), clusters), unhealthy, budget('web', rule)),
    'c1',
  ).budgets;
  return { required, allowed };
}

test('required and allowed equal desiredHealthy and disruptionsAllowed, but for maxUnavailable 0 in a surge', async () => {
  await Promise.all(
    WORKLOADS.map(([expected, healthy]) => createWorkload(`w${expected}-${healthy}`, expected, healthy)),
  );
  await eventually(
    async () => {
      const { items } = await client.request('GET', '/apis/policy/v1/poddisruptionbudgets');
      const differences = WORKLOADS.flatMap(([expected, healthy]) =>
        RULES.flatMap((rule, index) => {
          const { status } = items.find(({ metadata }) => metadata.name === `w${expected}-${healthy}-${index}`);
          expect(status).toMatchObject({ observedGeneration: 1, currentHealthy: healthy });
          const [theirs, mine] = [
            { required: status.desiredHealthy, allowed: status.disruptionsAllowed },
            ours(expected, healthy, rule),
          ];
          return JSON.stringify(theirs) === JSON.stringify(mine) ? [] : [{ expected, healthy, rule, theirs, mine }];
        }),
      );
      const surge = { expected: 3, healthy: 4, theirs: { required: 3, allowed: 1 }, mine: { required: 3, allowed: 0 } };
      expect(differences).toEqual([0, '0%'].map((maxUnavailable) => ({ ...surge, rule: { maxUnavailable } })));
    },
    { timeoutMs: 60_000 },
  );
});
