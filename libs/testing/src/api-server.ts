import { execFile } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { crdsAsYaml } from '#api/crds';
import { binary, freePort, startDaemon, type Daemon } from './daemon.js';
import { eventually } from './eventually.js';
import { fleetCrds, smallFleetCrds } from './fleet-crds.js';
import { request } from './request.js';

const CRDS = { unmoor: crdsAsYaml, kubefleet: fleetCrds, 'small-kubefleet': () => smallFleetCrds() };

const CRDS_PATH = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
/** The API server holds each create for 2 seconds while the kind's CRD is under 5 seconds old. */
const LONG_ESTABLISHED = {
  status: {
    conditions: ['NamesAccepted', 'Established'].map((type) => ({
      type,
      status: 'True',
      lastTransitionTime: '2020-01-01T00:00:00Z',
    })),
  },
};

/** The account of deploy/rbac.yaml. */
export const HUB_USER = 'system:serviceaccount:fleet-unmoor:unmoor';
const ACCESS = ['rbac', 'admission-policy'].map((name) =>
  fileURLToPath(new URL(`../../../deploy/${name}.yaml`, import.meta.url)),
);

export interface ApiServerOptions {
  /** Default: unmoor and kubefleet. */
  crds?: (keyof typeof CRDS)[];
  /** Users besides admin, who may do nothing until a test binds them a role. Default: deployer and tenant. */
  users?: string[];
  /** Leave out deploy/rbac.yaml and the admission policy. */
  withoutAccess?: boolean;
  /** For the bench: keep fsync, fair queueing and Go's own pace of garbage collection, which only slow a test. */
  asShipped?: boolean;
  /** The PEM of an authority whose client certificates are accepted. */
  clientCa?: string;
  /** The path of another kube-apiserver than the usual one. */
  program?: string;
}

export interface KubeconfigOptions {
  /** Default admin. */
  user?: string;
  token?: string;
  tokenFile?: string;
  /** A proxy's URL. */
  server?: string;
  /** Overwrite this file instead of making a new one. */
  path?: string;
}

export type ApiServer = Awaited<ReturnType<typeof startApiServer>>;

/** A real kube-apiserver and etcd on loopback. There is no garbage collector, and namespaces never finish deleting. */
export async function startApiServer(options: ApiServerOptions = {}) {
  const { crds = ['unmoor', 'kubefleet'], users = ['deployer', 'tenant'], asShipped, clientCa } = options;
  const { program = binary('apiServer') } = options;
  const directory = mkdtempSync(join(tmpdir(), 'unmoor-api-'));
  const file = (name: string, text: string) => {
    writeFileSync(join(directory, name), text);
    return join(directory, name);
  };
  const tokens = new Map(['admin', HUB_USER, ...users].map((user) => [user, randomUUID()]));
  const tokenOf = (user: string) => {
    const token = tokens.get(user);
    if (!token) throw new Error(`pass "${user}" in the users of startApiServer`);
    return token;
  };
  const tokenLines = [...tokens].map(
    ([user, t]) => `${t},${user},${user},${user === 'admin' ? 'system:masters' : 'users'}`,
  );
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = file('signing.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  // The API server makes these itself. The certificate file holds its authority too.
  const [certFile, keyFile] = [join(directory, 'apiserver.crt'), join(directory, 'apiserver.key')];

  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const etcdFlags = {
    'data-dir': join(directory, 'etcd'),
    'listen-client-urls': etcdUrl,
    'advertise-client-urls': etcdUrl,
    'listen-peer-urls': peerUrl,
    'initial-advertise-peer-urls': peerUrl,
    'initial-cluster': `default=${peerUrl}`,
    'heartbeat-interval': 20,
    'election-timeout': 100,
    ...(!asShipped && { 'unsafe-no-fsync': true }),
  };
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  const flags = {
    'etcd-servers': etcdUrl,
    'cert-dir': directory,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'token-auth-file': file('tokens.csv', tokenLines.join('\n')),
    'authorization-mode': 'RBAC',
    'service-account-issuer': url,
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    'service-cluster-ip-range': '10.0.0.0/24',
    'disable-admission-plugins': 'ServiceAccount',
    ...(clientCa && { 'client-ca-file': file('client-ca.crt', clientCa) }),
    ...(!asShipped && {
      'enable-priority-and-fairness': false,
      'max-requests-inflight': 0,
      'max-mutating-requests-inflight': 0,
    }),
  };
  const env = { ...process.env, ...(!asShipped && { GOGC: '200' }) };

  const asAdmin = (method: string, path: string, body?: object) => {
    const headers = { authorization: `Bearer ${tokenOf('admin')}`, 'content-type': 'application/merge-patch+json' };
    return request(url + path, { method, ca: readFileSync(certFile), headers }, body);
  };
  const answers = async (path: string) => (await asAdmin('GET', path)).status === 200;

  let written = 0;
  const writeKubeconfig = ({ user = 'admin', token, tokenFile, server = url, path }: KubeconfigOptions = {}) => {
    const target = path ?? join(directory, `kubeconfig-${written++}`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      contexts: [{ name: 'test', context: { cluster: 'test', user } }],
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': certFile } }],
      users: [{ name: user, user: tokenFile ? { tokenFile } : { token: token ?? tokenOf(user) } }],
    };
    writeFileSync(target, JSON.stringify(config));
    return target;
  };
  const kubeconfig = writeKubeconfig();

  /** Runs as admin unless given another --kubeconfig. Resolves to stdout, or rejects with stderr. */
  const kubectlWithInput = (input: string, ...args: string[]) =>
    new Promise<string>((resolve, reject) => {
      const all = ['--kubeconfig', kubeconfig, '--cache-dir', join(directory, 'cache'), ...args];
      const child = execFile(binary('kubectl'), all, { maxBuffer: 2 ** 28, env }, (error, stdout, stderr) =>
        error ? reject(new Error(stderr || error.message)) : resolve(stdout),
      );
      child.stdin?.on('error', () => undefined).end(input);
    });

  /** Paths that must answer before the server counts as up. */
  const served = ['/readyz'];
  const allAnswer = async () => (await Promise.all(served.map(answers))).every(Boolean);
  const installCrds = async (yaml: string) => {
    const fields = '{.spec.group} {.status.storedVersions[0]} {.spec.names.plural}{"\\n"}';
    const lines = await kubectlWithInput(yaml, 'create', '--validate=false', '-f', '-', '-o', `jsonpath=${fields}`);
    const made = lines
      .trim()
      .split('\n')
      .map((line) => line.split(' '));
    served.push(...made.map(([group, version, plural]) => `/apis/${group}/${version}/${plural}?limit=1`));
    await eventually(allAnswer);
    const backdate = async ([group, , plural]: string[]) => {
      const reply = await asAdmin('PATCH', `${CRDS_PATH}/${plural}.${group}/status`, LONG_ESTABLISHED);
      if (reply.status !== 200) throw new Error(`cannot backdate ${plural}: ${reply.body.message}`);
    };
    await Promise.all(made.map(backdate));
  };

  let etcd: Daemon | undefined;
  let server: Daemon | undefined;
  const start = async () => void (server = await startDaemon(program, argsOf(flags), allAnswer, { env }));
  const kill = async () => server?.stop();
  const stop = async () => {
    await Promise.all([kill(), etcd?.stop()]);
    rmSync(directory, { recursive: true, force: true });
  };
  try {
    etcd = await startDaemon(binary('etcd'), argsOf(etcdFlags), async () => (await fetch(`${etcdUrl}/health`)).ok, {
      env,
    });
    await start();
    if (crds.length > 0) await installCrds(crds.map((name) => CRDS[name]()).join('\n---\n'));
    if (!options.withoutAccess)
      await kubectlWithInput('', 'create', '--validate=false', ...ACCESS.flatMap((path) => ['-f', path]));
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    url,
    etcdUrl,
    /** The admin's. */
    kubeconfig,
    /** What every hub under test runs with, so that the shipped role is known to be enough. */
    hubKubeconfig: writeKubeconfig({ user: HUB_USER }),
    directory,
    certFile,
    keyFile,
    tokenOf,
    writeKubeconfig,
    kubectl: (...args: string[]) => kubectlWithInput('', ...args),
    kubectlWithInput,
    installCrds,
    /** Kills the API server and leaves etcd, until `restart`. */
    kill,
    restart: () => kill().then(start),
    stop,
  };
}

function argsOf(flags: object): string[] {
  return Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
}
