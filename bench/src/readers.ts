// What a large plan costs, and what plans, lists and a large apply do to the controller beside them.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { EVICTION } from '#api/kind';
import { BINDING } from '#kubefleet/kinds';
import { LEASE } from '#runtime/leader-election';
import { budget, clusterNames, eviction, ZONE } from '#testing/objects';
import { serve, UNMOOR, withContender, type Contender, type follow } from './contenders.js';
import type { Rig } from './rig.js';
import { fleetOf, peakMiB, secondsOf, SIZES } from './scale.js';
import { median, rounded, spread, type Row } from './statistics.js';

const LISTS = 40;
const CHART_LIMIT_MIB = 1024;
const LEASE_MS = 15_000;
const PLANS = {
  'one zone in three': { clusterSelector: { matchLabels: { [ZONE]: 'z0' } } },
  'every cluster': { clusterSelector: {} },
  'a rolling upgrade of every cluster': { clusterSelector: {}, holdUntilUncordoned: true },
};

const ELECTED: Contender = {
  ...UNMOOR,
  launch: (rig, kubeconfig) =>
    serve(
      ...['--kubeconfig', kubeconfig, '--database', join(rig.api.directory, `${randomUUID()}.db`)],
      ...['--leader-elect', '--leader-elect-namespace', 'default'],
    ),
};

/** The load comes from another process, so that reading its replies does not delay the clocks here. */
async function curl(...words: string[]): Promise<number[]> {
  const { stdout } = await promisify(execFile)('curl', ['--silent', '--write-out', '%{http_code} ', ...words]);
  const statuses = stdout.trim().split(' ').map(Number);
  if (statuses.some((status) => status !== 200 && status !== 429)) throw new Error(`the replies were ${stdout}`);
  return statuses;
}

const post = (url: string, data: string) =>
  curl('--output', '/dev/null', '--header', 'content-type: application/json', '--data-binary', data, url);

const inParallel = (url: string, ...more: string[]) =>
  curl(
    '--parallel',
    '--parallel-immediate',
    ...more,
    ...Array.from({ length: LISTS }, () => ['--output', '/dev/null', url]).flat(),
  );

/** Probes /healthz and the Lease, and files forced evictions one after another, for as long as the load lasts. */
function observerOf(
  rig: Rig,
  url: string,
  { finished }: Awaited<ReturnType<typeof follow>>,
  work: ReturnType<typeof fleetOf>['work'],
) {
  const unused = [...work];
  return async (load: () => Promise<unknown>) => {
    const seen = { healthMs: 0, leaseMs: 0, evictionsMs: [] as number[] };
    let isOver = false;
    const repeat = async (gapMs: number, probe: () => Promise<void>) => {
      while (await sleep(gapMs).then(() => !isOver)) await probe();
    };
    const probes = Promise.all([
      repeat(20, async () => {
        const seconds = await secondsOf(async () => (await fetch(`${url}/healthz`)).text());
        seen.healthMs = Math.max(seen.healthMs, seconds * 1000);
      }),
      repeat(500, async () => {
        const lease = await rig.store.get(LEASE, { name: 'unmoor', namespace: 'default' });
        seen.leaseMs = Math.max(seen.leaseMs, Date.now() - Date.parse(lease!.spec.renewTime!));
      }),
      repeat(300, async () => {
        const { name, on } = unused.pop()!;
        const manifest = eviction(name, on[0]!, { force: true, reason: 'benchmark' });
        const startMs = performance.now();
        await rig.store.create(EVICTION, manifest);
        seen.evictionsMs.push((await finished(manifest)) - startMs);
      }),
    ]);
    const seconds = await secondsOf(load).finally(() => (isOver = true));
    await probes;
    return { ...seen, seconds };
  };
}

type Observed = Awaited<ReturnType<ReturnType<typeof observerOf>>>;

function measure(rig: Rig, clusters: number) {
  const { work, manifests } = fleetOf(clusters);
  manifests.slice(0, clusters).forEach(({ metadata }, index) => (metadata.labels = { [ZONE]: `z${index % 3}` }));
  return withContender(rig, ELECTED, { manifests }, async (evictions, daemon) => {
    const { url } = daemon as Awaited<ReturnType<typeof serve>>;
    const observe = observerOf(rig, url, evictions, work);
    const observed: Record<string, Observed[]> = {};
    const take = async (name: string, load: () => Promise<unknown>) =>
      (observed[name] ??= []).push(await observe(load));
    await take('idle', () => sleep(10_000));
    for (const [name, spec] of Object.entries(PLANS))
      await take(name, () => post(`${url}/api/v1/plan`, JSON.stringify({ spec })));
    const mib = peakMiB(daemon.pid);
    if (clusters === SIZES[0]) return { observed, mib };

    const direct = `${rig.api.url}/apis/${BINDING.apiVersion}/${BINDING.plural}?limit=5000`;
    const headers = join(rig.api.directory, 'headers');
    writeFileSync(headers, `authorization: Bearer ${rig.api.tokenOf('admin')}`);
    await take('lists', () => inParallel(`${url}/api/v1/bindings?limit=5000`));
    await take('direct lists', () => inParallel(direct, '--cacert', rig.api.certFile, '--header', `@${headers}`));
    const file = join(rig.api.directory, 'budgets.json');
    writeFileSync(file, JSON.stringify(clusterNames(5000, 'extra').map((name) => budget(name, { minAvailable: 1 }))));
    await take('apply', () => post(`${url}/api/v1/apply`, `@${file}`));
    return { observed, mib };
  });
}

export async function readers(rig: Rig): Promise<Row[]> {
  const small = await measure(rig, SIZES[0]!);
  const { observed, mib } = await measure(rig, SIZES[1]!);
  const evictionMs = (...names: string[]) =>
    median(names.flatMap((name) => observed[name]!.flatMap((each) => each.evictionsMs)));
  const beside = (work: string, names: string[], baseline: string, bound: number): Row => ({
    work: `A forced eviction during ${work}, p50`,
    figures: `${rounded(evictionMs(...names))} ms; ${rounded(evictionMs(baseline))} ms ${baseline === 'idle' ? 'when idle' : 'when they go straight to the API server'}`,
    value: evictionMs(...names) / evictionMs(baseline),
    target: ['≤', bound, '×'],
  });
  const loads = [...Object.keys(PLANS), 'lists', 'apply'].flatMap((name) => observed[name]!);
  const worst = (field: 'healthMs' | 'leaseMs') => Math.max(...loads.map((each) => each[field]));
  return [
    ...Object.keys(PLANS).map((name): Row => {
      const [whole, tenth] = [observed, small.observed].map((each) => each[name]!.map(({ seconds }) => seconds));
      return {
        work: `\`plan\` for ${name}, with 1,000 clusters and 100,000 bindings`,
        figures: `seconds: ${spread(whole!)}; ${spread(tenth!)} at a tenth`,
        value: median(whole!) / median(tenth!),
        target: ['≤', 12, '×'],
      };
    }),
    {
      work: 'Peak memory in those plans',
      figures: `${rounded(small.mib)} MiB at a tenth`,
      value: mib,
      target: ['≤', CHART_LIMIT_MIB, ' MiB'],
    },
    beside('those plans', Object.keys(PLANS), 'idle', 3),
    beside(`${LISTS} parallel lists of 5,000 bindings`, ['lists'], 'direct lists', 1.5),
    beside('an `apply` of 5,000 budgets', ['apply'], 'idle', 3),
    {
      work: 'The slowest answer of `/healthz` in all of those',
      figures: `ms: plans ${rounded(Math.max(...loads.slice(0, -2).map(({ healthMs }) => healthMs)))}, lists ${rounded(observed.lists![0]!.healthMs)}, apply ${rounded(observed.apply![0]!.healthMs)}`,
      value: worst('healthMs'),
      target: ['≤', 250, ' ms'],
    },
    {
      work: 'The oldest that the Lease got',
      figures: '',
      value: worst('leaseMs') / 1000,
      target: ['≤', LEASE_MS / 1000, ' s'],
    },
  ];
}
