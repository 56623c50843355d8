import { setTimeout as sleep } from 'node:timers/promises';
import { EVICTION } from '#api/kind';
import { BINDING } from '#kubefleet/kinds';
import { witness } from '#testing/binding-witness';
import { eventually } from '#testing/eventually';
import { AVAILABLE, binding, CLEANUP, eviction, STARTING } from '#testing/objects';
import {
  CONTENDERS,
  members,
  UNMOOR,
  untilQuiet,
  withContender,
  workloads,
  type Contender,
  type follow,
} from './contenders.js';
import type { Rig } from './rig.js';
import { median, quantile, rounded, spread, type Row } from './statistics.js';

const SAMPLES = 50;
/** Long enough for the budget's status to have been written. */
const GAP_MS = 200;
const CLUSTERS = 50;
const WORK = workloads(SAMPLES, 3, CLUSTERS);

const fleetFor = (contender: Contender) => [
  ...members(CLUSTERS),
  ...WORK.flatMap(({ name, manifests }) => [...manifests, contender.budget(name, { maxUnavailable: 1 })]),
];

/** One eviction at a time, from sending it to seeing it finished. */
export async function timeEach(
  rig: Rig,
  contender: Contender,
  { all, finished }: Awaited<ReturnType<typeof follow>>,
  work: typeof WORK,
): Promise<number[]> {
  const timesMs: number[] = [];
  for (const { name, on } of work) {
    const manifest = contender.eviction(name, on[0]!);
    const startMs = performance.now();
    await rig.store.create(contender.kind, manifest);
    timesMs.push((await finished(manifest)) - startMs);
    if (!contender.wasEvicted(all.get(manifest.metadata.name)))
      throw new Error(`${contender.name} refused an eviction`);
    await sleep(GAP_MS);
  }
  return timesMs;
}

/** From sending the write that makes a replacement available, to seeing the binding's deletion start. */
function timeWakes(rig: Rig): Promise<number[]> {
  const starting = WORK.map(({ name, on }) => binding(name, on[2]!, { conditions: STARTING, finalizers: [CLEANUP] }));
  return withContender(rig, UNMOOR, { manifests: fleetFor(UNMOOR) }, async ({ all }) => {
    await rig.seed(starting);
    await rig.file(WORK.map(({ name, on }) => eviction(name, on[0]!, { waitSeconds: 3600 })));
    await eventually(
      () =>
        [...all.values()].filter(({ kind, status }) => kind === EVICTION.kind && status?.phase === 'Waiting').length ===
        SAMPLES,
    );
    await untilQuiet(rig);
    let deleted: (atMs: number) => void = () => undefined;
    const { stop } = await witness(
      rig.store,
      BINDING,
      (_all, now) => now.metadata.deletionTimestamp && deleted(performance.now()),
    );
    const timesMs: number[] = [];
    for (const { metadata } of starting) {
      const seen = new Promise<number>((resolve) => (deleted = resolve));
      const startMs = performance.now();
      await rig.store.patch(BINDING, metadata, { status: { conditions: AVAILABLE } }, 'status');
      timesMs.push((await seen) - startMs);
      await sleep(GAP_MS);
    }
    await stop();
    return timesMs;
  });
}

export async function latency(rig: Rig, runs: number): Promise<Row[]> {
  const series = { unmoor: [] as number[][], peer: [] as number[][], wake: [] as number[][] };
  for (let run = 0; run < runs; run++) {
    for (const contender of CONTENDERS) {
      const measure = (evictions) => timeEach(rig, contender, evictions, WORK);
      series[contender.name].push(await withContender(rig, contender, { manifests: fleetFor(contender) }, measure));
    }
    series.wake.push(await timeWakes(rig));
  }
  const [ours, theirs] = [series.unmoor.map(median), series.peer.map(median)];
  const [wake, idle] = [series.wake, series.unmoor].map((each) => quantile(each.flat(), 0.99)) as [number, number];
  return [
    {
      work: 'One eviction on an idle hub, p50',
      figures: `ms: unmoor ${spread(ours)}, peer ${spread(theirs)}`,
      value: median(ours) / median(theirs),
      target: ['≤', 2.5, '× the peer'],
    },
    {
      work: 'A waiting eviction, from replacement to delete, p99',
      figures: `${rounded(wake)} ms; idle p99 ${rounded(idle)} ms`,
      value: wake / idle,
      target: ['≤', 3, '× idle'],
    },
  ];
}
