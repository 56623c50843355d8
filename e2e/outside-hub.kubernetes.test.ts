// The chart in another cluster than the hub, set up by the manual's own commands, and its access to a member.
// The tests run in order.
import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { connectKubernetes } from '#store/kubernetes/store';
import { startApiServer, type ApiServer } from '#testing/api-server';
import { useCli } from '#testing/cli';
import { binary, startDaemon } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { guarded, yamlOf } from '#testing/objects';
import { putInto } from '#testing/put';
import { said } from '#testing/said';
import { CHART, DEPLOY, IMAGE, runHelm } from './chart/helm.js';
import { ask, runPod } from './chart/kubelet.js';
import { podBudget } from './pods/member.js';

const cli = useCli();
const cleanups: (() => unknown)[] = [];
let hub: ApiServer;
let tools: ApiServer;

/** Runs the block of shell that follows those words in the manual. The hub is also the member east-1. */
function runFromManual(page: string, words: string, edit: (script: string) => string): Promise<unknown> {
  const text = readFileSync(new URL(`../docs/${page}`, import.meta.url), 'utf8');
  const [, script = ''] = /```sh\n(.*?)```/s.exec(text.slice(text.indexOf(words)))!;
  const servers = Object.entries({ hub, tools, 'east-1': hub });
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    contexts: servers.map(([name]) => ({ name, context: { cluster: name, user: name } })),
    clusters: servers.map(([name, api]) => ({
      name,
      cluster: { server: api.url, 'certificate-authority': api.certFile },
    })),
    users: servers.map(([name, api]) => ({ name, user: { token: api.tokenOf('admin') } })),
  };
  const env = {
    HOME: cli.home,
    PATH: [dirname(binary('kubectl')), dirname(binary('helm')), process.env.PATH].join(delimiter),
    KUBECONFIG: cli.write('contexts', JSON.stringify(kubeconfig)),
    IMAGE: 'registry.example/unmoor',
    TAG: '1',
  };
  return promisify(execFile)('/bin/sh', ['-ec', edit(script)], { cwd: cli.home, env });
}

beforeAll(async () => {
  [hub, tools] = await Promise.all([
    startApiServer({ crds: ['small-kubefleet'], withoutAccess: true }),
    startApiServer({ crds: [], withoutAccess: true }),
  ]);
  cleanups.push(hub.stop, tools.stop);
  const flags = [
    ...[
      `--kubeconfig=${hub.kubeconfig}`,
      '--controllers=serviceaccount-token',
      '--leader-elect=false',
      '--secure-port=0',
    ],
    `--service-account-private-key-file=${join(hub.directory, 'signing.key')}`,
  ];
  const tokenController = await startDaemon(binary('controllerManager'), flags, () => Promise.resolve());
  cleanups.push(() => tokenController.stop());
  symlinkSync(DEPLOY, join(cli.home, 'deploy'));
});
afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

test('it leads and evicts on the hub, asks the hub about its callers, and takes no rights where it runs', async () => {
  // Nothing here would start the pods that --wait waits for.
  await runFromManual('install.md', '### In another cluster', (script) => script.replace(' --wait', ''));
  expect(
    await tools.kubectl('get', 'crd,clusterrole,role,validatingadmissionpolicy', '-A', '-o', 'name'),
  ).not.toContain('unmoor');
  const store = await connectKubernetes({ kubeconfig: hub.kubeconfig });
  cleanups.push(() => store.close());
  await putInto(store, guarded('web'));

  const pod = await runPod(tools, cli, 'unmoor', 'one');
  await eventually(async () => expect((await pod.probe('readiness')).status).toBe(200));
  const url = await pod.behind('unmoor');
  expect((await ask(`${url}/api/v1/clusters`, { token: tools.tokenOf('admin') })).status).toBe(401);
  const env = { UNMOOR_TOKEN: hub.tokenOf('admin') };
  expect(await cli.run(['evict', 'web', '--from', 'c1', '--server', url], { env })).toMatchObject({ code: 0 });
  expect(await hub.kubectl('get', 'lease', '--namespace=fleet-unmoor', '-o', 'name')).toContain('/unmoor');
  await pod.kill('SIGTERM');
  expect(pod.seen.stderr).not.toContain('forbidden');
});

test("the manual's token for a member lasts, and doctor warns of one that does not, and of an exposed namespace", async () => {
  await runFromManual('pods.md', '## Setting up', (script) => script.replace(' west-1 north-1', ''));
  const token = (
    await hub.kubectl('create', 'token', 'unmoor-reader', '--namespace=unmoor-system', '--duration=24h')
  ).trim();
  const kubeconfig = await hub.kubectl('--kubeconfig', hub.writeKubeconfig({ token }), 'config', 'view', '--flatten');
  const metadata = { name: 'west-1', namespace: 'unmoor-members', labels: { 'unmoor.dev/member': '' } };
  await hub.kubectl('create', 'namespace', metadata.namespace);
  const manifests = yamlOf(
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { kubeconfig } },
    podBudget('db', { minAvailable: 1 }),
  );
  await hub.kubectlWithInput(manifests, 'create', '-f', '-');

  const access = ['--member-kubeconfig', 'members', '--member-secrets', metadata.namespace];
  const server = await cli.serve('--kubeconfig', hub.kubeconfig, '--database', ':memory:', ...access);
  await eventually(async () => {
    const { items } = (await server.rest('GET', 'doctor')).body;
    expect(items.filter(({ check }) => /^Member(Credential|Secrets)/.test(check))).toMatchObject([
      { check: 'MemberCredentialExpiring', name: 'west-1', severity: 'warning', message: said(/expires at/) },
      { check: 'MemberSecretsExposed', name: 'unmoor-members', message: said(/fleet-unmoor-members/) },
    ]);
  });
  expect((await server.rest('GET', '/metrics')).body).toContain('unmoor_member_credentials_expiring 1');
  const lasting = ['--kubeconfig', join(cli.home, 'members'), '--context', 'east-1'];
  expect(await hub.kubectl(...lasting, 'auth', 'can-i', 'list', 'pods')).toBe('yes\n');
  await server.kill('SIGKILL');
});

test("a new install keeps the members' Secrets where no placement selects them, and an earlier one stays put", async () => {
  const namespaceOf = async () => {
    const values = ['--namespace=fleet-new', '--set=podWebhook.enabled=true', '--dry-run=server'];
    const rendered = await runHelm(cli.home, ['install', 'other', CHART, ...IMAGE, ...values], tools.kubeconfig);
    return new Set(rendered.match(/[\w-]*unmoor-members/g));
  };
  expect(await namespaceOf()).toEqual(new Set(['fleet-unmoor-members']));
  const helms = { 'meta.helm.sh/release-name': 'other', 'meta.helm.sh/release-namespace': 'fleet-new' };
  const metadata = { name: 'unmoor-members', labels: { 'app.kubernetes.io/managed-by': 'Helm' }, annotations: helms };
  await tools.kubectlWithInput(yamlOf({ apiVersion: 'v1', kind: 'Namespace', metadata }), 'create', '-f', '-');
  expect(await namespaceOf()).toEqual(new Set(['unmoor-members']));
});
