// A hub and member API servers on loopback, with KubeFleet's own agents.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MEMBER } from '#fleet/kinds';
import { connectKubernetes } from '#store/kubernetes/store';
import { startApiServer, type ApiServer } from './api-server.js';
import { binary, startDaemon, type Daemon } from './daemon.js';
import { eventually } from './eventually.js';
import { kubeFleet } from './kubefleet-dir.js';
import { member } from './objects.js';

function crds(wanted: (file: string) => boolean): string {
  const files = readdirSync(kubeFleet('crds')).filter((file) => file.includes('.kubernetes-fleet.io_') && wanted(file));
  return files.map((file) => readFileSync(join(kubeFleet('crds'), file), 'utf8')).join('\n---\n');
}

const run = (program: string, args: string[], env: object) =>
  startDaemon(program, args, () => Promise.resolve(), { env: env as NodeJS.ProcessEnv });

/** The agents would otherwise listen on every address. */
const noListeners = (...prefixes: string[]) =>
  prefixes.flatMap((prefix) => [`--${prefix}metrics-bind-address=0`, `--${prefix}health-probe-bind-address=0`]);

/** `onStop` is told of each thing to stop as soon as it runs, so that a failed start leaves nothing behind. */
export async function startRealFleet(names: string[], onStop: (stop: () => unknown) => void) {
  const keep = <T extends { stop(): unknown }>(running: T) => (onStop(() => running.stop()), running);
  const hub = keep(await startApiServer({ crds: ['unmoor'], users: names }));
  await hub.installCrds(crds((file) => !file.includes('appliedworks')));
  const store = await connectKubernetes({ kubeconfig: hub.kubeconfig });
  onStop(() => store.close());
  const hubFlags = [
    '--enable-webhook=false',
    '--enable-eviction-apis=false',
    '--enable-cluster-inventory-apis=false',
    '--skipped-propagating-apis=unmoor.dev',
    '--resource-snapshot-creation-minimum-interval=0s',
    '--resource-changes-collection-duration=0s',
  ];
  const hubAgent = keep(
    await run(kubeFleet('hubagent'), [...hubFlags, ...noListeners('')], { KUBECONFIG: hub.kubeconfig }),
  );

  const members: Record<string, { api: ApiServer; agent: Daemon; startAgent: () => Promise<void> }> = {};
  for (const name of names) {
    const api = keep(await startApiServer({ crds: [] }));
    await api.installCrds(crds((file) => file.includes('appliedworks')));
    // The member agent leaves the removal of what it placed to these two.
    const controllers = ['--controllers=garbagecollector,namespace', '--leader-elect=false', '--secure-port=0'];
    keep(await run(binary('controllerManager'), [`--kubeconfig=${api.kubeconfig}`, ...controllers], {}));

    const manifest = member(name);
    manifest.spec = {
      identity: { kind: 'User', apiGroup: 'rbac.authorization.k8s.io', name },
      heartbeatPeriodSeconds: 5,
    };
    await store.create(MEMBER, manifest);
    await eventually(() => hub.kubectl('-n', `fleet-member-${name}`, 'get', 'internalmembercluster', name), {
      timeoutMs: 120_000,
    });
    const tokenFile = join(api.directory, 'hub-token');
    writeFileSync(tokenFile, hub.tokenOf(name));
    const env = {
      KUBECONFIG: api.kubeconfig,
      HUB_SERVER_URL: hub.url,
      MEMBER_CLUSTER_NAME: name,
      CONFIG_PATH: tokenFile,
      CA_BUNDLE: hub.certFile,
    };
    const launch = async () => keep(await run(kubeFleet('memberagent'), noListeners('', 'hub-'), env));
    const joined = { api, agent: await launch(), startAgent: async () => void (joined.agent = await launch()) };
    members[name] = joined;
  }
  await hub
    .kubectl('wait', '--for=condition=Joined', '--timeout=120s', 'memberclusters', '--all')
    .catch((cause: unknown) => {
      throw new Error(`the members did not join:\n${hubAgent.log()}\n${members[names[0]!]!.agent.log()}`, { cause });
    });
  return { hub, store, members };
}
