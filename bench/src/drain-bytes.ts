import { setTimeout as sleep } from 'node:timers/promises';
import { isDrainFinished } from '#api/codes';
import { DRAIN } from '#api/kind';
import { eventually } from '#testing/eventually';
import { binding, clusterNames, drain, placement } from '#testing/objects';
import { members, UNMOOR, withContender } from './contenders.js';
import type { Rig } from './rig.js';
import { rounded, type Row } from './statistics.js';

async function bytesPut({ api }: Rig): Promise<number> {
  const metrics = await (await fetch(`${api.etcdUrl}/metrics`)).text();
  return Number(/^etcd_\w*mvcc_total_put_size_in_bytes (\S+)$/m.exec(metrics)![1]);
}

/** Everything that etcd takes in, Events included, from the drain's creation until the writes have stopped. */
function mibWritten(rig: Rig, count: number, hasCopies: boolean): Promise<number> {
  // The warm-up eviction's binding stays on c1, so that cluster is not among those that are drained.
  const drained = clusterNames(count + 1).slice(1);
  const copies = drained.map((name) => binding('all', name, { finalizers: [] }));
  const manifests = [...members(count + 1), ...(hasCopies ? [placement('all'), ...copies] : [])];
  return withContender(rig, UNMOOR, { manifests }, async () => {
    const before = await bytesPut(rig);
    await rig.store.create(DRAIN, drain('all', { clusterNames: drained }));
    let stored;
    do await sleep(500);
    while (!isDrainFinished((stored = await rig.store.get(DRAIN, { name: 'all' }))));
    if (stored.status.phase !== 'Drained') throw new Error(`the drain failed: ${stored.status.message}`);
    let after = -1;
    await eventually(
      async () => {
        const earlier = await bytesPut(rig);
        await sleep(1000);
        return (after = await bytesPut(rig)) === earlier;
      },
      { timeoutMs: 600_000 },
    );
    return (after - before) / 2 ** 20;
  });
}

export async function drainBytes(rig: Rig): Promise<Row[]> {
  const [small, large] = [await mibWritten(rig, 40, false), await mibWritten(rig, 400, false)];
  // These go one at a time, so 400 would take many minutes.
  const [few, many] = [await mibWritten(rig, 25, true), await mibWritten(rig, 100, true)];
  return [
    {
      work: 'Bytes written by a drain of 400 empty clusters',
      figures: `${rounded(large)} MiB; ${rounded(small)} MiB for 40`,
      value: large / small,
      target: ['≤', 15, '×'],
    },
    {
      work: 'The same for 100 clusters with one copy each',
      figures: `${rounded(many)} MiB; ${rounded(few)} MiB for 25`,
    },
  ];
}
