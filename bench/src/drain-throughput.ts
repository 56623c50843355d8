// Evictions as a drain files them: one for each placement, while the controller runs.
import { CONTENDERS, members, untilQuiet, withContender, workloads, type Contender } from './contenders.js';
import { sum, type Rig } from './rig.js';
import { median, spread, type Row } from './statistics.js';

const CLUSTERS = 50;
const WORK = workloads(500, 3, CLUSTERS);

function time(rig: Rig, contender: Contender, slow: boolean) {
  const manifests = [
    ...members(CLUSTERS),
    ...WORK.flatMap((each) => [...each.manifests, contender.budget(each.name, { maxUnavailable: 1 })]),
  ];
  return withContender(rig, contender, { manifests, slow }, async ({ all, finished }) => {
    const evictions = WORK.map(({ name, on }) => contender.eviction(name, on[0]!));
    const before = sum(await rig.requests());
    const startMs = performance.now();
    await rig.file(evictions);
    const endMs = Math.max(...(await Promise.all(evictions.map(finished))));
    if (![...all.values()].every((each) => contender.wasEvicted(each)))
      throw new Error(`${contender.name} refused an eviction`);
    await untilQuiet(rig);
    const requests = (sum(await rig.requests()) - before) / evictions.length;
    return { rate: (evictions.length * 1000) / (endMs - startMs), requests };
  });
}

export async function drainThroughput(rig: Rig, runs: number): Promise<Row[]> {
  const rows: Row[] = [];
  const requests = { unmoor: [] as number[], peer: [] as number[] };
  for (const slow of [false, true]) {
    const rates = { unmoor: [] as number[], peer: [] as number[] };
    for (let run = 0; run < runs; run++) {
      for (const contender of CONTENDERS) {
        const measured = await time(rig, contender, slow);
        rates[contender.name].push(measured.rate);
        requests[contender.name].push(measured.requests);
      }
    }
    rows.push({
      work: `500 evictions, one for each placement, ${slow ? 'with 10 ms added' : 'on loopback'}`,
      figures: `evictions/s: unmoor ${spread(rates.unmoor)}, peer ${spread(rates.peer)}`,
      value: median(rates.unmoor) / median(rates.peer),
      target: ['≥', slow ? 5 : 1, '× the peer'],
    });
  }
  const figures = `unmoor ${spread(requests.unmoor)}, peer ${spread(requests.peer)}`;
  return [...rows, { work: 'API requests for each of those, with its creation', figures }];
}
