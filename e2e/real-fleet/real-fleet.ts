// A hub and member API servers on loopback, with KubeFleet's own agents.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startApiServer } from '#testing/api-server';
import { binary, startDaemon } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { kubeFleet } from '#testing/kubefleet-dir';
import { connect } from './client.js';
import { runDeploymentController } from './deployment-controller.js';
import { conditionOf, MEMBER, named } from './manifests.js';
import { Witness } from './witness.js';

export type RealFleet = Awaited<ReturnType<typeof startRealFleet>>;

function crds(wanted: (file: string) => boolean): string {
  const files = readdirSync(kubeFleet('crds')).filter((file) => file.includes('.kubernetes-fleet.io_') && wanted(file));
  return files.map((file) => readFileSync(join(kubeFleet('crds'), file), 'utf8')).join('\n---\n');
}

/** The agents would otherwise listen on every address. */
const noListeners = (...prefixes: string[]) =>
  prefixes.flatMap((prefix) => [`--${prefix}metrics-bind-address=0`, `--${prefix}health-probe-bind-address=0`]);

const HUB_FLAGS = [
  '--enable-webhook=false',
  '--enable-eviction-apis=false',
  '--enable-cluster-inventory-apis=false',
  '--skipped-propagating-apis=unmoor.dev',
  '--resource-snapshot-creation-minimum-interval=0s',
  '--resource-changes-collection-duration=0s',
  ...noListeners(''),
];

// By default a member agent can take 15 minutes to notice that a Deployment has changed. These make it 15 seconds.
const MEMBER_FLAGS = [
  '--work-applier-requeue-rate-limiter-attempts-with-fixed-delay=5',
  '--work-applier-requeue-rate-limiter-fixed-delay-seconds=2',
  '--work-applier-requeue-rate-limiter-max-slow-backoff-delay-seconds=5',
  '--work-applier-requeue-rate-limiter-max-fast-backoff-delay-seconds=15',
  ...noListeners('', 'hub-'),
];

/**
 * The hub has nothing of unmoor's yet. `onStop` is told of each thing to stop as soon as it runs, so that a failed
 * start leaves nothing behind.
 */
export async function startRealFleet(names: string[], onStop: (stop: () => unknown) => void) {
  async function startCluster(users: string[], wanted: (file: string) => boolean) {
    const api = await startApiServer({ crds: [], users, withoutAccess: true });
    onStop(api.stop);
    await api.installCrds(crds(wanted));
    const client = connect(api);
    onStop(() => client.close());
    return { ...api, client };
  }

  async function startProgram(program: string, args: string[], env: NodeJS.ProcessEnv) {
    const launch = () => startDaemon(program, args, () => Promise.resolve(), { env });
    let daemon = await launch();
    onStop(() => daemon.stop());
    const send = (signal: NodeJS.Signals | 0) => {
      try {
        process.kill(daemon.pid, signal);
      } catch (cause) {
        throw new Error(`${program} has exited, though no test stopped it:\n${daemon.log()}`, { cause });
      }
    };
    return {
      pid: () => daemon.pid,
      log: () => daemon.log(),
      stop: () => daemon.stop(),
      restart: async () => void (daemon = await daemon.stop().then(launch)),
      /** Throws if it has exited. */
      checkRunning: () => send(0),
      pause: () => send('SIGSTOP'),
      resume: () => send('SIGCONT'),
    };
  }

  const hub = await startCluster(names, (file) => !file.includes('appliedworks'));
  const hubAgent = await startProgram(kubeFleet('hubagent'), HUB_FLAGS, { KUBECONFIG: hub.kubeconfig });
  const witness = new Witness();
  const heldStarts = new Set<string>();

  async function startMember(name: string) {
    const identity = { kind: 'User', apiGroup: 'rbac.authorization.k8s.io', name };
    await hub.client.create({ ...named(MEMBER, name), spec: { identity, heartbeatPeriodSeconds: 5 } });
    const api = await startCluster([], (file) => file.includes('appliedworks'));
    // The member agent leaves the removal of what it placed to these two.
    const controllers = ['--controllers=garbagecollector,namespace', '--leader-elect=false', '--secure-port=0'];
    await startProgram(binary('controllerManager'), [`--kubeconfig=${api.kubeconfig}`, ...controllers], {});
    onStop(await runDeploymentController(api.client, heldStarts));
    await witness.watch(name, api.client);

    const reach = (type: string, log: () => string) =>
      eventually(async () => conditionOf(await hub.client.get(named(MEMBER, name)), type)?.status === 'True', {
        timeoutMs: 180_000,
        intervalMs: 500,
      }).catch((cause: unknown) => {
        throw new Error(`${name} is not ${type}:\n${log()}`, { cause });
      });
    await reach('ReadyToJoin', hubAgent.log);
    const tokenFile = join(api.directory, 'hub-token');
    writeFileSync(tokenFile, hub.tokenOf(name));
    const agent = await startProgram(kubeFleet('memberagent'), MEMBER_FLAGS, {
      KUBECONFIG: api.kubeconfig,
      HUB_SERVER_URL: hub.url,
      MEMBER_CLUSTER_NAME: name,
      CONFIG_PATH: tokenFile,
      CA_BUNDLE: hub.certFile,
    });
    await reach('Joined', agent.log);
    return [name, { api, agent }] as const;
  }

  // If one member fails, the others must have told `onStop` of their servers before the failure is thrown.
  const starting = names.map(startMember);
  await Promise.allSettled(starting);
  return { hub, hubAgent, witness, heldStarts, members: Object.fromEntries(await Promise.all(starting)) };
}

/** Stops things in the reverse of the order that they were started in, going on past one that fails. */
export async function stopAll(stops: (() => unknown)[]) {
  const failures: unknown[] = [];
  for (const stop of stops.splice(0).reverse()) {
    try {
      await stop();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}
