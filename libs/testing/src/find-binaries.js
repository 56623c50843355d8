// Jest's global setup for the kubernetes project: finds or installs the servers that its tests start.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHE = fileURLToPath(new URL('../../../.cache', import.meta.url));
const FLEET_CRDS = fileURLToPath(new URL('../../../../shared/kubefleet-crds', import.meta.url));
const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const PATH = (process.env.PATH ?? '').split(delimiter).filter(Boolean);

/** The path of each program, if the directories hold them all. */
function locate(programs, directories) {
  const paths = programs.map((program) => directories.map((directory) => join(directory, program)).find(existsSync));
  return paths.includes(undefined) ? undefined : paths;
}

function install(name, programs, packages, otherwise) {
  const prefix = join(CACHE, name);
  const installed = () => locate(programs, [join(prefix, 'bin')]);
  if (!installed() && locate(['micromamba'], PATH)) {
    process.stderr.write(`\nInstalling ${packages.join(', ')} from conda-forge into ${prefix}\n`);
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    execFileSync('micromamba', [...args, ...packages], { stdio: ['ignore', 2, 2] });
  }
  const paths = installed();
  if (paths) return paths;
  throw new Error(`These tests need ${programs.join(', ')}. Install micromamba, which fetches them, or ${otherwise}.`);
}

function findKubernetes() {
  const programs = ['kube-apiserver', 'etcd', 'kubectl'];
  const assets = process.env.KUBEBUILDER_ASSETS;
  const found = locate(programs, assets ? [assets] : PATH);
  if (assets && !found) throw new Error(`KUBEBUILDER_ASSETS (${assets}) must hold ${programs.join(', ')}.`);
  const packages = ['kubernetes-server=1.34', 'kubernetes-client=1.34', 'etcd'];
  const otherwise = 'put them on PATH, or set KUBEBUILDER_ASSETS=$(setup-envtest use 1.34 -p path)';
  return found ?? install('kubernetes', programs, packages, otherwise);
}

/** setup-envtest does not ship this one, so it may come from elsewhere than the API server. */
function findControllerManager(apiServer) {
  const programs = ['kube-controller-manager'];
  const found = locate(programs, [dirname(apiServer), ...PATH]);
  return found ?? install('controller-manager', programs, ['kubernetes-server=1.34'], 'put it on PATH');
}

/** The API server of the oldest Kubernetes that the chart accepts. Only one test needs it, so that test asks. */
export function findOldestApiServer() {
  const given = process.env.OLDEST_KUBE_APISERVER;
  const otherwise = 'set OLDEST_KUBE_APISERVER to the path of one of Kubernetes 1.30';
  return given ?? install('kubernetes-oldest', ['kube-apiserver'], ['kubernetes-server=1.30'], otherwise)[0];
}

function findPostgres() {
  const programs = ['initdb', 'postgres'];
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const found = locate(programs, [...PATH, ...versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin'))]);
  return found ?? install('postgresql', programs, ['postgresql'], 'install the postgresql package');
}

function findHelm() {
  return locate(['helm'], PATH) ?? install('helm', ['helm'], ['kubernetes-helm'], 'put it on PATH');
}

/** conda-forge has no build of these. The test that needs one fails without it, and the others still run. */
function findOnPath(...names) {
  return names.map((name) => locate([name], PATH)?.[0]).find(Boolean);
}

/** KubeFleet's own CRDs validate more than the small ones, so a run says which it had. */
function findFleetCrds() {
  const found = existsSync(FLEET_CRDS) ? FLEET_CRDS : undefined;
  const which = found
    ? `KubeFleet's own, from ${found}`
    : `small ones that accept any field, as ${FLEET_CRDS} is absent`;
  process.stderr.write(`\nCRDs of KubeFleet's kinds: ${which}\n`);
  return found;
}

export default function findBinaries() {
  const [apiServer, etcd, kubectl] = findKubernetes();
  const [controllerManager] = findControllerManager(apiServer);
  const [initdb, postgres] = findPostgres();
  const [helm] = findHelm();
  const promtool = findOnPath('promtool');
  const chromium = findOnPath('chromium', 'chromium-browser', 'google-chrome');
  const found = { apiServer, etcd, kubectl, controllerManager, initdb, postgres, helm, promtool, chromium };
  process.env.UNMOOR_TEST_BINARIES = JSON.stringify(found);
  process.env.UNMOOR_TEST_FLEET_CRDS = findFleetCrds() ?? '';
}
