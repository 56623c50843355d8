import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { BINDING } from '#kubefleet/kinds';
import { listAll } from '#store/port';
import { findKubeFleet } from '#testing/kubefleet-dir';
import { BIN, CONTENDERS, members, PEER, UNMOOR, withContender, workloads, type Contender } from './contenders.js';
import type { Rig } from './rig.js';
import { median, spread, type Row } from './statistics.js';

/** Every placement is on c1, c2 and c3. With no member agents here, the bindings have no finalizers. */
const WORK = workloads(500, 3, 3, []);

function timeDrain(rig: Rig, contender: Contender, program: string, args: string[]): Promise<number> {
  const manifests = [
    ...members(50),
    ...WORK.flatMap((each) => [...each.manifests, contender.budget(each.name, { maxUnavailable: 1 })]),
  ];
  return withContender(rig, contender, { manifests }, async () => {
    const startMs = performance.now();
    await promisify(execFile)(program, args, { env: { KUBECONFIG: rig.api.kubeconfig }, maxBuffer: 2 ** 26 });
    const seconds = (performance.now() - startMs) / 1000;
    if ((await listAll(rig.store, BINDING)).some(({ spec }) => spec.targetCluster === 'c1'))
      throw new Error(`${contender.name} left bindings on c1`);
    return seconds;
  });
}

/** Each command whole, from its start to its exit. KubeFleet's tool takes minutes, so it runs once. */
export async function drain(rig: Rig, runs: number): Promise<Row[]> {
  const [ours, theirs] = [[] as number[], [] as number[]];
  for (let run = 0; run < runs; run++)
    ours.push(await timeDrain(rig, UNMOOR, process.execPath, [BIN, 'drain', 'c1', '--kubeconfig', rig.api.kubeconfig]));
  const tool = findKubeFleet('fleet');
  if (tool && CONTENDERS.includes(PEER)) {
    theirs.push(
      await timeDrain(rig, PEER, tool, [
        'draincluster',
        '--hub-cluster-context=test',
        '--cluster-name=c1',
        '--timeout=30m',
      ]),
    );
  }
  const figures = `seconds: unmoor ${spread(ours)}, KubeFleet's tool ${spread(theirs)}`;
  return [
    {
      work: 'Draining a cluster with 500 placements',
      figures,
      value: median(theirs) / median(ours),
      target: ['≥', 10, '× the tool'],
    },
  ];
}
