// What the webhook adds to an eviction, and what a watched pod costs.
import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { POD_BUDGET } from '#api/kind';
import { startApiServer, type ApiServer } from '#testing/api-server';
import { selfSigned } from '#testing/certificate';
import { freePort } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { kubeconfigOf, memberOn, podBudget, READER, type MemberCluster } from '../../e2e/pods/member.js';
import { BIN, serve } from './contenders.js';
import { encoded, etcdAt } from './etcd.js';
import type { Rig } from './rig.js';
import { median, rounded, spread, type Row } from './statistics.js';

const EVICTIONS = 60;
const SIZES = [10_000, 30_000, 50_000];
const PER_NAMESPACE = 5000;

function fileIn({ api }: Rig, content: string): string {
  const path = join(api.directory, randomUUID());
  writeFileSync(path, content);
  return path;
}

const hubFor = (rig: Rig, members: MemberCluster[], ...more: string[]) =>
  serve(
    '--kubeconfig',
    rig.api.hubKubeconfig,
    '--database',
    ':memory:',
    '--member-kubeconfig',
    fileIn(rig, kubeconfigOf(...members)),
    ...more,
  );

/** A quorum over three members loses and regains one pod, turn about with an unguarded pod beside it. */
async function latency(rig: Rig, members: MemberCluster[], runs: number): Promise<Row> {
  const [first] = members as [MemberCluster];
  const [{ cert, key }, port] = [await selfSigned(), String(await freePort())];
  const [certFile, secret] = [fileIn(rig, cert), fileIn(rig, randomBytes(32).toString('hex'))];
  const hub = await hubFor(
    rig,
    members,
    '--webhook-port',
    port,
    '--webhook-cert',
    certFile,
    '--webhook-key',
    fileIn(rig, key),
    '--webhook-secret-file',
    secret,
  );
  try {
    const names = Array.from({ length: runs }, (_, run) => `guarded-${run}`);
    const flags = [
      '--webhook-url',
      `https://127.0.0.1:${port}`,
      '--webhook-secret-file',
      secret,
      '--webhook-ca',
      certFile,
      ...names.flatMap((name) => ['-n', name]),
    ];
    const configuration = execFileSync(process.execPath, [BIN, 'webhook-config', first.name, ...flags], {
      encoding: 'utf8',
    });
    await first.api.kubectlWithInput(configuration, 'apply', '-f', '-');
    await first.namespace('plain');
    const [plainMs, guardedMs]: [number[], number[]] = [[], []];
    for (const guarded of names) {
      const [owner] = await Promise.all(
        members.map(async (one) => {
          await one.namespace(guarded);
          const owner = await one.workload(guarded, 1);
          await one.pod(guarded, 'db-0', { owner });
          return owner;
        }),
      );
      await rig.store.create(POD_BUDGET, podBudget(guarded, { maxUnavailable: 0 }));
      await eventually(async () =>
        (await first.evict(guarded, 'db-0', { deleteOptions: { dryRun: ['All'] } })).startsWith('429'),
      );
      await rig.store.patch(POD_BUDGET, { name: guarded }, { spec: { maxUnavailable: 1 } });
      const time = async (namespace: string, name: string) => {
        const startedMs = performance.now();
        const answer = await first.evict(namespace, name);
        if (answer !== 'evicted') throw new Error(answer);
        return performance.now() - startedMs;
      };
      const [plain, admitted]: [number[], number[]] = [[], []];
      for (let index = 0; index < EVICTIONS; index++) {
        await first.pod('plain', 'db');
        plain.push(await time('plain', 'db'));
        if (index > 0) await first.pod(guarded, `db-${index}`, { owner });
        admitted.push(await time(guarded, `db-${index}`));
      }
      plainMs.push(median(plain));
      guardedMs.push(median(admitted));
      await rig.store.delete(POD_BUDGET, { name: guarded });
    }
    return {
      work: 'One pod eviction under a budget over three members, p50',
      figures: `admitted ${spread(guardedMs)} ms; plain ${spread(plainMs)} ms`,
      value: median(guardedMs) / median(plainMs),
      target: ['≤', 3, '×'],
    };
  } finally {
    await hub.stop();
  }
}

/** Straight into etcd, as the rig seeds the hub. */
async function seed({ etcdUrl }: ApiServer, namespace: string, template: any): Promise<void> {
  const etcd = etcdAt(etcdUrl);
  for (let start = 0; start < PER_NAMESPACE; start += 125) {
    const success = Array.from({ length: 125 }, (_, offset) => {
      const name = `db-${start + offset}`;
      const metadata = {
        ...template.metadata,
        namespace,
        name,
        uid: randomUUID(),
        resourceVersion: undefined,
        managedFields: undefined,
      };
      return {
        requestPut: {
          key: encoded(`/registry/pods/${namespace}/${name}`),
          value: encoded(JSON.stringify({ ...template, metadata })),
        },
      };
    });
    await etcd('kv/txn', { success });
  }
}

async function memory(rig: Rig, one: MemberCluster): Promise<Row> {
  await one.namespace('template');
  await one.pod('template', 'db', { owner: await one.workload('template', 1) });
  const template = await one.must('GET', '/api/v1/namespaces/template/pods/db');
  const hub = await hubFor(rig, [one]);
  const residentKiB = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(hub.pid)], { encoding: 'utf8' }));
  try {
    const samples: number[] = [];
    const idleKiB = residentKiB();
    for (let pods = PER_NAMESPACE; pods <= Math.max(...SIZES); pods += PER_NAMESPACE) {
      const name = `many-${pods}`;
      await one.namespace(name);
      await one.workload(name, PER_NAMESPACE);
      await seed(one.api, name, template);
      await rig.store.create(POD_BUDGET, podBudget(name, { maxUnavailable: 1 }));
      await eventually(async () => (await rig.store.get(POD_BUDGET, { name }))?.status?.available === PER_NAMESPACE, {
        timeoutMs: 300_000,
      });
      if (!SIZES.includes(pods)) continue;
      // Lets the garbage of the listing be collected.
      await sleep(3000);
      samples.push(residentKiB());
    }
    const perPod = samples.map((kib, index) => (kib - idleKiB) / SIZES[index]!);
    return {
      work: 'Memory per watched pod, at 50,000 against 10,000',
      figures: `idle ${rounded(idleKiB / 1024)} MiB; ${SIZES.map((size, index) => `${size} pods ${rounded(samples[index]! / 1024)} MiB (${rounded(perPod[index]!)} KiB each)`).join('; ')}`,
      value: perPod.at(-1)! / perPod[0]!,
      target: ['≤', 1.1, '×'],
    };
  } finally {
    await hub.stop();
  }
}

export async function pods(rig: Rig, runs: number): Promise<Row[]> {
  const servers: ApiServer[] = [];
  const members: MemberCluster[] = [];
  try {
    for (const name of ['a', 'b', 'c']) {
      const api = await startApiServer({ crds: [], users: [READER], asShipped: true });
      servers.push(api);
      members.push(await memberOn(name, api));
    }
    return [await latency(rig, members, runs), await memory(rig, members[1]!)];
  } finally {
    for (const one of members) one.close();
    await Promise.all(servers.map((api) => api.stop()));
    await rig.wipe();
  }
}
