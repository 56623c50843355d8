// Runs a pod of the installed Deployment as a process, with its own arguments, environment, volumes and account.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { get as getHttp } from 'node:http';
import { get as getHttps } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ApiServer } from '#testing/api-server';
import type { useCli } from '#testing/cli';
import { freePort } from '#testing/daemon';
import { eventually } from '#testing/eventually';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const SANDBOX = new URL('sandbox.js', import.meta.url).href;

export type RunningPod = Awaited<ReturnType<typeof runPod>>;

export function ask(url: string, { token = '', ca = '' } = {}): Promise<{ status?: number; body: string }> {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  // With no authority it is a kubelet's probe, which checks none.
  const options = { headers, agent: false, ...(ca ? { ca } : { rejectUnauthorized: false }) };
  return new Promise((resolve, reject) => {
    (url.startsWith('https') ? getHttps : getHttp)(url, options, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode, body }), reject);
    }).on('error', reject);
  });
}

export async function runPod(api: ApiServer, cli: ReturnType<typeof useCli>, namespace: string, name: string) {
  const kubectl = (...args: string[]) => api.kubectl('--namespace', namespace, ...args);
  const read = async (object: string) => JSON.parse(await kubectl('get', object, '-o', 'json'));
  const { metadata, spec } = (await read('deployment/unmoor')).spec.template;
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name, namespace }, spec };
  await api.kubectlWithInput(JSON.stringify(pod), 'create', '-f', '-');

  const [container] = spec.containers;
  const root = mkdtempSync(join(cli.home, 'pod-'));
  const mount = (path: string, files: Record<string, string | Buffer>) => {
    mkdirSync(root + path, { recursive: true });
    for (const [file, content] of Object.entries(files)) writeFileSync(join(root, path, file), content);
  };
  /** A kubelet does this again when a Secret changes. */
  const mountVolumes = async () => {
    for (const { name: volume, mountPath } of container.volumeMounts) {
      const { secret } = spec.volumes.find((each) => each.name === volume);
      const { data = {} } = secret ? await read(`secret/${secret.secretName}`) : {};
      const items = secret?.items ?? Object.keys(data).map((key) => ({ key, path: key }));
      mount(mountPath, Object.fromEntries(items.map(({ key, path }) => [path, Buffer.from(data[key], 'base64')])));
    }
  };
  await mountVolumes();
  if (spec.automountServiceAccountToken !== false) {
    const bound = ['--bound-object-kind=Pod', `--bound-object-name=${name}`];
    const token = (await kubectl('create', 'token', spec.serviceAccountName, ...bound)).trim();
    mount(ACCOUNT, { token, namespace, 'ca.crt': readFileSync(api.certFile) });
  }

  const rooted = (value: string) =>
    container.volumeMounts.reduce((all, { mountPath }) => all.replace(`${mountPath}/`, `${root}${mountPath}/`), value);
  const ports: Record<number, number> = {};
  for (const { containerPort } of container.ports) ports[containerPort] = await freePort();
  const env = {
    KUBERNETES_SERVICE_HOST: new URL(api.url).hostname,
    KUBERNETES_SERVICE_PORT: new URL(api.url).port,
    NODE_OPTIONS: `--import ${SANDBOX}`,
    POD_SANDBOX: JSON.stringify({ root, ports }),
  };
  for (const { name: variable, value, valueFrom } of container.env) {
    const ref = valueFrom?.secretKeyRef;
    env[variable] = ref ? atob((await read(`secret/${ref.name}`)).data[ref.key]) : rooted(value);
  }
  const { seen, kill } = cli.start(container.args.map(rooted), { env });

  const urlOf = (portName: string, scheme: string) =>
    `${scheme.toLowerCase()}://127.0.0.1:${ports[container.ports.find((each) => each.name === portName).containerPort]}`;
  const probe = (which: 'startup' | 'liveness' | 'readiness') => {
    const { port, scheme, path } = container[`${which}Probe`].httpGet;
    return ask(`${urlOf(port, scheme)}${path}`);
  };
  await eventually(async () => seen.code !== undefined || (await probe('startup')).status === 200);
  if (seen.code !== undefined) throw new Error(`the hub exited with ${seen.code}: ${seen.stderr}`);
  return {
    pod,
    seen,
    kill,
    probe,
    mountVolumes,
    /** Where the Service sends its callers. */
    async behind(service: string) {
      const { selector, ports: offered } = (await read(`service/${service}`)).spec;
      if (Object.entries(selector).some(([key, value]) => metadata.labels[key] !== value))
        throw new Error(`${service} does not select the pod`);
      return urlOf(offered[0].targetPort, offered[0].appProtocol);
    },
  };
}
