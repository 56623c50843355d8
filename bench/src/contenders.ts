import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { isFinished } from '#api/codes';
import { EVICTION, typeOf, type Kind } from '#api/kind';
import { isAnswered, KUBEFLEET_EVICTION } from '#kubefleet/kinds';
import { witness } from '#testing/binding-witness';
import { freePort, startDaemon, type Daemon } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { findKubeFleet, kubeFleet } from '#testing/kubefleet-dir';
import {
  agentStatus,
  binding,
  budget,
  CLEANUP,
  clusterNames,
  eviction,
  kubeFleetBudget,
  member,
  pickN,
  placement,
} from '#testing/objects';
import { sum, WRITES, type Rig } from './rig.js';

export const BIN = fileURLToPath(new URL('../../bin/unmoor.js', import.meta.url));
const FINISH_WITHIN_MS = 600_000;

/** An eviction controller, with its own kinds of eviction and budget. */
export interface Contender {
  name: 'unmoor' | 'peer';
  kind: Kind<any>;
  eviction(placement: string, cluster: string): any;
  budget(placement: string, spec: object): any;
  isFinished(eviction: any): boolean;
  wasEvicted(eviction: any): boolean;
  launch(rig: Rig, kubeconfig: string): Promise<Daemon>;
}

export async function serve(...flags: string[]): Promise<Daemon & { url: string }> {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const daemon = await startDaemon(process.execPath, [BIN, 'serve', '--port', port, ...flags], () =>
    fetch(`${url}/healthz`),
  );
  try {
    await eventually(async () => (await fetch(`${url}/readyz`)).ok, { timeoutMs: 900_000 });
  } catch (cause) {
    await daemon.stop();
    throw new Error(`the hub did not become ready:\n${daemon.log()}`, { cause });
  }
  return { ...daemon, url };
}

export const UNMOOR: Contender = {
  name: 'unmoor',
  kind: EVICTION,
  eviction,
  budget,
  isFinished,
  wasEvicted: ({ status }) => status.phase === 'Evicted',
  launch: (rig, kubeconfig) =>
    serve('--kubeconfig', kubeconfig, '--database', join(rig.api.directory, `${randomUUID()}.db`)),
};

export const PEER: Contender = {
  name: 'peer',
  kind: KUBEFLEET_EVICTION,
  eviction: (name, cluster) => ({ ...eviction(name, cluster), ...typeOf(KUBEFLEET_EVICTION) }),
  budget: kubeFleetBudget,
  isFinished: isAnswered,
  wasEvicted: ({ status }) => status.conditions.some((each) => each.type === 'Executed' && each.status === 'True'),
  launch: (_rig, KUBECONFIG) =>
    startDaemon(kubeFleet('evictioncontroller'), [], () => Promise.resolve(), { env: { KUBECONFIG } }),
};

export const CONTENDERS = findKubeFleet('evictioncontroller') ? [UNMOOR, PEER] : [UNMOOR];

/** Their heartbeats lie ahead, so that they stay healthy with no agent to renew them. */
export const members = (count: number) =>
  clusterNames(count).map((name) => member(name, { status: agentStatus({ heartbeatMs: Date.now() + 86_400_000 }) }));

/** PickN placements p1, p2 … spread evenly over the clusters, each with the clusters that it is on. */
export function workloads(count: number, copies: number, clusters: number, finalizers = [CLEANUP], prefix = 'p') {
  return clusterNames(count, prefix).map((name, index) => {
    const on = Array.from({ length: copies }, (_, copy) => `c${((index * copies + copy) % clusters) + 1}`);
    return {
      name,
      on,
      manifests: [placement(name, pickN(copies)), ...on.map((cluster) => binding(name, cluster, { finalizers }))],
    };
  });
}

export async function untilQuiet(rig: Rig): Promise<void> {
  const startMs = performance.now();
  for (let [before, now] = [-1, 0]; before !== now;) {
    if (performance.now() - startMs > 600_000) throw new Error('the writes never stop');
    await sleep(1200);
    [before, now] = [now, sum(await rig.requests(), WRITES)];
  }
}

/** Follows evictions of the contender's kind. `finished` resolves with the time at which that one was seen to end. */
export async function follow(rig: Rig, { kind, isFinished }: Pick<Contender, 'kind' | 'isFinished'>) {
  const ended = new Map<string, number>();
  const waiters = new Map<string, (atMs: number) => void>();
  const { all, stop } = await witness(rig.store, kind, (_all, now) => {
    if (!now || !isFinished(now) || ended.has(now.metadata.name)) return;
    ended.set(now.metadata.name, performance.now());
    waiters.get(now.metadata.name)?.(performance.now());
  });
  const finished = ({ metadata: { name } }) =>
    new Promise<number>((resolve, reject) => {
      if (ended.has(name)) {
        resolve(ended.get(name)!);
        return;
      }
      const overdue = setTimeout(() => reject(new Error(`${name} never finished`)), FINISH_WITHIN_MS).unref();
      waiters.set(name, (atMs) => {
        clearTimeout(overdue);
        resolve(atMs);
      });
    });
  return { all, stop, finished };
}

/** Runs `measure` against the contender once it has carried out one eviction and gone quiet, on a hub holding `manifests`. */
export async function withContender<T>(
  rig: Rig,
  contender: Contender,
  { manifests, slow = false }: { manifests: any[]; slow?: boolean },
  measure: (evictions: Awaited<ReturnType<typeof follow>>, daemon: Daemon) => Promise<T>,
): Promise<T> {
  const warmUp = [placement('warm', pickN(1)), binding('warm', 'c1'), contender.budget('warm', { maxUnavailable: 1 })];
  await rig.wipe();
  await rig.seed([...manifests, ...warmUp]);
  const daemon = await contender.launch(rig, rig.kubeconfigFor(slow));
  let evictions: Awaited<ReturnType<typeof follow>> | undefined;
  try {
    evictions = await follow(rig, contender);
    await evictions.finished(await rig.store.create(contender.kind, contender.eviction('warm', 'c1')));
    await untilQuiet(rig);
    return await measure(evictions, daemon);
  } finally {
    await Promise.all([evictions?.stop(), daemon.stop()]);
  }
}
