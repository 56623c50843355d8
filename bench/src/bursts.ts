import { BINDING } from '#kubefleet/kinds';
import { listAll } from '#store/port';
import { CLEANUP } from '#testing/objects';
import { CONTENDERS, members, withContender, workloads } from './contenders.js';
import type { Rig } from './rig.js';
import type { Row } from './statistics.js';

async function burstsWith(rig: Rig, finalizers: string[], where: string): Promise<Row> {
  const work = workloads(100, 10, 50, finalizers);
  const outcomes: { name: string; broken: number; worst: number }[] = [];
  for (const contender of CONTENDERS) {
    const manifests = [
      ...members(50),
      ...work.flatMap((each) => [...each.manifests, contender.budget(each.name, { maxUnavailable: 3 })]),
    ];
    const lost = await withContender(rig, contender, { manifests }, async ({ finished }) => {
      for (const { name, on } of work) {
        await Promise.all(
          on.map(async (cluster) =>
            finished(await rig.store.create(contender.kind, contender.eviction(name, cluster))),
          ),
        );
      }
      const staying = (await listAll(rig.store, BINDING)).filter(({ metadata }) => !metadata.deletionTimestamp);
      return work.map(({ name }) => 10 - staying.filter(({ metadata }) => metadata.name.startsWith(`${name}-`)).length);
    });
    if (lost.some((count) => count < 3)) throw new Error(`${contender.name} evicted less than a budget allowed`);
    outcomes.push({ name: contender.name, broken: lost.filter((count) => count > 3).length, worst: Math.max(...lost) });
  }
  if (outcomes[0]!.broken > 0) process.exitCode = 1;
  const figures = outcomes
    .map(({ name, broken, worst }) => `${name} broke ${broken}, losing up to ${worst} of 10`)
    .join('; ');
  return {
    work: `100 bursts of 10 against maxUnavailable 3, ${where}`,
    figures,
    value: outcomes[0]!.broken,
    target: ['≤', 0, ' broken'],
  };
}

export async function bursts(rig: Rig): Promise<Row[]> {
  return [
    await burstsWith(rig, [CLEANUP], 'deleted bindings lingering'),
    await burstsWith(rig, [], 'deleted bindings gone at once'),
  ];
}
