// Prints a Markdown table. docs/performance.md has the method.
import { execFileSync } from 'node:child_process';
import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { binary } from '#testing/daemon';
import findBinaries from '../../libs/testing/src/find-binaries.js';
import { bursts } from './bursts.js';
import { CONTENDERS, PEER } from './contenders.js';
import { dashboard } from './dashboard.js';
import { drainBytes } from './drain-bytes.js';
import { drainThroughput } from './drain-throughput.js';
import { drain } from './drain.js';
import { help } from './help.js';
import { latency } from './latency.js';
import { pods } from './pods.js';
import { readers } from './readers.js';
import { replaceFirst } from './replace-first.js';
import { startRig, type Rig } from './rig.js';
import { embedded, scale } from './scale.js';
import { lineOf, type Row } from './statistics.js';
import { throughput } from './throughput.js';

const BENCHMARKS: Record<string, (rig: Rig, runs: number) => Promise<Row[]>> = {
  evictions: drainThroughput,
  throughput,
  latency,
  bursts,
  drain,
  bytes: drainBytes,
  replace: replaceFirst,
  scale,
  readers,
  embedded,
  pods,
  help: (_rig, runs) => Promise.resolve(help(runs)),
  dashboard,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '3' } },
});
const runs = Number(values.runs);
const names = positionals.length > 0 ? positionals : Object.keys(BENCHMARKS);
if (!Number.isInteger(runs) || runs < 1 || names.some((name) => !Object.hasOwn(BENCHMARKS, name))) {
  console.error(`usage: npm run bench -- [--runs N] [${Object.keys(BENCHMARKS).join('] [')}]`);
  process.exit(2);
}
if (!CONTENDERS.includes(PEER))
  console.error('KUBEFLEET_DIR holds no evictioncontroller, so the peer is not measured.');

findBinaries();
const versions = (['apiServer', 'etcd'] as const).map(
  (name) => execFileSync(binary(name), ['--version'], { encoding: 'utf8' }).split('\n')[0],
);
console.log(
  `${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}; Node ${process.version}; ${versions.join('; ')}; ${runs} runs\n`,
);
console.log('| Work | Figures: median (range) | Result | Target | |\n|---|---|---|---|---|');
for (const name of names) {
  const rig = await startRig();
  try {
    for (const row of await BENCHMARKS[name]!(rig, runs)) console.log(lineOf(row));
  } finally {
    await rig.stop();
  }
}
