// A member cluster with no controllers or kubelets: the test makes the pods and says when they are Ready.
import { readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { fileURLToPath } from 'node:url';
import type { ApiServer } from '#testing/api-server';
import { request } from '#testing/request';

/** The account of deploy/member-rbac.yaml. */
export const READER = 'system:serviceaccount:unmoor-system:unmoor-reader';
const ROLE = fileURLToPath(new URL('../../deploy/member-rbac.yaml', import.meta.url));
const SPEC = { containers: [{ name: 'main', image: 'none' }], terminationGracePeriodSeconds: 0 };

export const podBudget = (name: string, spec: object) => ({
  apiVersion: 'unmoor.dev/v1beta1',
  kind: 'FleetPodDisruptionBudget',
  metadata: { name },
  spec: { clusterSelector: {}, namespace: name, selector: { matchLabels: { app: 'db' } }, ...spec },
});

export interface PodOptions {
  owner?: any;
  labels?: object;
  phase?: string;
  ready?: boolean;
  node?: string;
}

export type MemberCluster = Awaited<ReturnType<typeof memberOn>>;

export async function memberOn(name: string, api: ApiServer) {
  await api.kubectl('apply', '--validate=false', '-f', ROLE);
  const ca = readFileSync(api.certFile);
  // Idle connections are dropped before the API server drops them.
  const agent = new Agent({ ca, keepAlive: true, maxSockets: 32, timeout: 30_000 });
  const send = (method: string, path: string, body?: object) => {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${api.tokenOf('admin')}`, 'content-type': type };
    return request(api.url + path, { method, agent, headers }, body);
  };
  const must = async (method: string, path: string, body?: object) => {
    const reply = await send(method, path, body);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.body.message}`);
    return reply.body;
  };
  const pods = (namespace: string) => `/api/v1/namespaces/${namespace}/pods`;
  const referenceTo = ({ apiVersion, kind, metadata }: any) => [
    { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true },
  ];
  const setStatus = (namespace: string, pod: string, phase = 'Running', ready = true) => {
    const conditions = [
      { type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: new Date().toISOString() },
    ];
    return must('PATCH', `${pods(namespace)}/${pod}/status`, { status: { phase, conditions } });
  };

  return {
    name,
    api,
    must,
    setStatus,
    /** One context of a kubeconfig, with the shipped read-only role. */
    access: {
      contexts: [{ name, context: { cluster: name, user: name } }],
      clusters: [{ name, cluster: { server: api.url, 'certificate-authority-data': ca.toString('base64') } }],
      users: [{ name, user: { token: api.tokenOf(READER) } }],
    },
    namespace: (namespace: string) => must('POST', '/api/v1/namespaces', { metadata: { name: namespace } }),
    workload(
      namespace: string,
      replicas: number,
      { kind = 'StatefulSet', name = 'db', owner = undefined as any } = {},
    ) {
      const labels = { app: 'db' };
      return must('POST', `/apis/apps/v1/namespaces/${namespace}/${kind.toLowerCase()}s`, {
        metadata: { name, ownerReferences: owner && referenceTo(owner) },
        spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: SPEC } },
      });
    },
    async pod(namespace: string, pod: string, { owner, labels, phase, ready, node }: PodOptions = {}) {
      const metadata = { name: pod, labels: { app: 'db', ...labels }, ownerReferences: owner && referenceTo(owner) };
      await must('POST', pods(namespace), { metadata, spec: { ...SPEC, nodeName: node } });
      if (phase !== 'Pending') await setStatus(namespace, pod, phase, ready);
    },
    names: async (namespace: string): Promise<string[]> =>
      (await must('GET', pods(namespace))).items.map(({ metadata }) => metadata.name),
    /** "evicted", or the status and message of the refusal. */
    async evict(namespace: string, pod: string, more: object = {}) {
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod, namespace }, ...more };
      const { status, body } = await send('POST', `${pods(namespace)}/${pod}/eviction`, eviction);
      return status === 201 ? 'evicted' : `${status} ${body.message}`;
    },
    close: () => agent.destroy(),
  };
}

export function kubeconfigOf(...members: MemberCluster[]): string {
  const all = (part: keyof MemberCluster['access']) => members.flatMap(({ access }): object[] => access[part]);
  return JSON.stringify({
    'current-context': members[0]?.name,
    contexts: all('contexts'),
    clusters: all('clusters'),
    users: all('users'),
  });
}
