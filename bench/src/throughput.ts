import { timestamp } from '#api/object';
import { EVENT } from '#controllers/events/event-manifest';
import { BINDING } from '#kubefleet/kinds';
import { connectKubernetes } from '#store/kubernetes/store';
import { listAll } from '#store/port';
import { eventually } from '#testing/eventually';
import {
  CONTENDERS,
  follow,
  members,
  PEER,
  untilQuiet,
  withContender,
  workloads,
  type Contender,
} from './contenders.js';
import { sum, type Rig } from './rig.js';
import { median, spread, type Row } from './statistics.js';

const CLUSTERS = 50;
const FLOOR_CONCURRENCIES = [32, 128];
const WORK = workloads(500, 5, CLUSTERS);
/** Four of each placement's five copies. */
const TARGETS = [0, 1, 2, 3].flatMap((copy) => WORK.map(({ name, on }) => [name, on[copy]!] as const));

const fleetFor = (contender: Contender) => [
  ...members(CLUSTERS),
  ...WORK.flatMap(({ name, manifests }) => [...manifests, contender.budget(name, { maxUnavailable: 4 })]),
];

const countEvents = async (rig: Rig) => (await listAll(rig.store, EVENT)).length;

/** The controller is frozen while the evictions are filed, so that only its own work is timed. */
function timeBacklog(rig: Rig, contender: Contender) {
  return withContender(rig, contender, { manifests: fleetFor(contender) }, async ({ all, finished }, { pid }) => {
    const evictions = TARGETS.map((target) => contender.eviction(...target));
    process.kill(pid, 'SIGSTOP');
    await rig.file(evictions);
    await eventually(() => all.size > evictions.length);
    const before = sum(await rig.requests());
    const eventsBefore = await countEvents(rig);
    const startMs = performance.now();
    process.kill(pid, 'SIGCONT');
    const endMs = Math.max(...(await Promise.all(evictions.map(finished))));
    const events = (await countEvents(rig)) - eventsBefore;
    if (![...all.values()].every((each) => contender.wasEvicted(each)))
      throw new Error(`${contender.name} refused an eviction`);
    await untilQuiet(rig);
    const requests = (sum(await rig.requests()) - before) / evictions.length;
    const leaving = (await listAll(rig.store, BINDING)).filter(({ metadata }) => metadata.deletionTimestamp).length;
    if (leaving !== evictions.length) throw new Error(`${contender.name} deleted ${leaving} bindings`);
    return {
      rate: (evictions.length * 1000) / (endMs - startMs),
      requests,
      events,
    };
  });
}

/** Only the two writes that any controller must make, on KubeFleet's smaller kind of eviction. */
async function timeFloor(rig: Rig, concurrency: number): Promise<number> {
  await rig.wipe();
  await rig.seed(fleetFor(PEER));
  await rig.file(TARGETS.map((target) => PEER.eviction(...target)));
  const { all, stop } = await follow(rig, PEER);
  // Each client keeps up to 32 connections.
  const clients = await Promise.all(
    Array.from({ length: Math.ceil(concurrency / 32) }, () => connectKubernetes({ kubeconfig: rig.api.kubeconfig })),
  );
  const queue = [...all.values()];
  const conditions = ['Valid', 'Executed'].map((type) => ({
    type,
    status: 'True',
    reason: type,
    message: '',
    lastTransitionTime: timestamp(Date.now()),
  }));
  const work = async (_: unknown, worker: number) => {
    const client = clients[worker % clients.length]!;
    for (let eviction = queue.pop(); eviction; eviction = queue.pop()) {
      await client.delete(BINDING, { name: `${eviction.spec.placementName}-${eviction.spec.clusterName}` });
      await client.updateStatus(PEER.kind, { ...eviction, status: { conditions } });
    }
  };
  const startMs = performance.now();
  await Promise.all(Array.from({ length: concurrency }, work));
  const rate = (TARGETS.length * 1000) / (performance.now() - startMs);
  await Promise.all([stop(), ...clients.map((client) => client.close())]);
  return rate;
}

async function race(rig: Rig, runs: number) {
  const rates = { unmoor: [] as number[], peer: [] as number[], floor: [] as number[] };
  const requests = { unmoor: [] as number[], peer: [] as number[] };
  const events: number[] = [];
  let best = FLOOR_CONCURRENCIES[0]!;
  for (let run = 0; run < runs; run++) {
    for (const contender of CONTENDERS) {
      const measured = await timeBacklog(rig, contender);
      rates[contender.name].push(measured.rate);
      requests[contender.name].push(measured.requests);
      if (contender !== PEER) events.push(measured.events);
    }
    // The first run finds the floor's best concurrency, and the others use it.
    const tried: [number, number][] = [];
    for (const concurrency of run === 0 ? FLOOR_CONCURRENCIES : [best])
      tried.push([await timeFloor(rig, concurrency), concurrency]);
    const [[rate, concurrency]] = tried.sort(([a], [b]) => b - a) as [[number, number]];
    rates.floor.push(rate);
    best = concurrency;
  }
  const figures = `evictions/s: unmoor ${spread(rates.unmoor)}, peer ${spread(rates.peer)}, floor ${spread(rates.floor)} at ${best} at once`;
  const cost = `unmoor ${spread(requests.unmoor)}, peer ${spread(requests.peer)}, floor 2`;
  return {
    figures,
    cost,
    events,
    ofPeer: median(rates.unmoor) / median(rates.peer),
    ofFloor: median(rates.unmoor) / median(rates.floor),
  };
}

export async function throughput(rig: Rig, runs: number): Promise<Row[]> {
  const { figures, cost, events, ofPeer, ofFloor } = await race(rig, runs);
  return [
    {
      work: 'A backlog of 2,000 evictions, four for each placement',
      figures,
      value: ofPeer,
      target: ['≥', 1, '× the peer'],
    },
    { work: '', figures: '', value: ofFloor, target: ['≥', 0.4, '× the floor'] },
    { work: 'API requests per eviction there', figures: cost },
    { work: 'Events that unmoor wrote in that time', figures: spread(events) },
  ];
}
