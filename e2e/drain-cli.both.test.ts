import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { DRAIN } from '#api/kind';
import { keepWatching } from '#controllers/desk/follow';
import { realRuntime } from '#controllers/runtime';
import { StandIn } from '#controllers/stand-in';
import { MEMBER } from '#fleet/kinds';
import { isCordoned } from '#fleet/taints';
import { mergePatch } from '#store/local/json';
import { memoryStore } from '#store/local/memory';
import { connectRest } from '../apps/cli/src/connection/rest-hub.js';
import { useCli, yamlOf, type RunOptions, type ServedHub } from './support/cli.js';
import { eventually } from './support/eventually.js';
import {
  binding,
  budget,
  CLEANUP,
  clusterNames,
  drain,
  member,
  memberBudget,
  pickFixed,
  pickN,
  placement,
} from './support/objects.js';
import { MODE, useStore } from './support/stores.js';
import { terminalIn } from './support/terminal.js';

const ignore = () => undefined;
const runtime = realRuntime({ debug: ignore, info: ignore, warn: ignore, error: ignore });
const said = (pattern: RegExp) => expect.stringMatching(pattern);

const cli = useCli();
const kubernetes = MODE === 'kubernetes' ? useStore() : undefined;
let hub: ServedHub;
let standIn: StandIn | undefined;
let watching: AbortController;

async function serve(port = '0') {
  const mode = kubernetes ? ['--kubeconfig', kubernetes.api.hubKubeconfig] : ['--simulate', '--simulate-delay', '40ms'];
  hub = await cli.serve('--port', port, '--database', 'work/hub.db', ...mode);
  await hub.ready();
}

beforeEach(async () => {
  cli.write('work/ran', '');
  watching = new AbortController();
  await serve();
});

afterEach(async () => {
  watching.abort();
  await standIn?.stop();
  await hub.kill('SIGKILL');
  rmSync(join(cli.home, 'work'), { recursive: true });
});

/** On Kubernetes the client goes straight to the API server. */
const start = (args: string[], options?: RunOptions) =>
  cli.start([...args, ...(kubernetes ? ['--kubeconfig', kubernetes.api.kubeconfig] : ['--server', hub.url])], options);
const run = (...args: string[]) => start(args).ended;
const items = async (path: string): Promise<any[]> => (await hub.rest('GET', path)).body.items;
const cordoned = async () =>
  (await items('clusters')).filter(({ spec }) => isCordoned(spec)).map(({ metadata }) => metadata.name);

async function put(...objects: object[]) {
  await standIn?.stop();
  if (!kubernetes) {
    expect(await hub.rest('POST', 'apply', yamlOf(...objects))).toMatchObject({ status: 200 });
    return;
  }
  await kubernetes.put(...objects);
  standIn = new StandIn({ store: kubernetes.store, runtime, delayMs: 40 });
  standIn.start();
}

/** web serves on c1 to c3. */
const fleet = (size: number, rules: object = { maxUnavailable: 1 }) => [
  ...clusterNames(size).map((name) => member(name, { labels: { env: 'prod' } })),
  placement('web', pickN(3)),
  ...clusterNames(3).map((name) => binding('web', name, { finalizers: [CLEANUP] })),
  budget('web', rules),
];
const STRICT = { minAvailable: 3 };
const pinned = [placement('db', pickFixed('c2')), binding('db', 'c2')];

test('a piped drain names its blocker once, is steered by name, and outlasts Ctrl-C and a restart', async () => {
  await put(fleet(4, STRICT));
  const first = start(['drain', 'c1', '--name', 'night']);
  await eventually(() => expect(first.seen.stderr).toMatch(/c1: web \(BudgetExhausted\): web has 3 of 3.*requires 3/));
  expect(await first.kill('SIGINT')).toMatchObject({
    code: 130,
    stdout: '',
    stderr: said(/drain --name night --cancel/),
  });

  expect(await run('drain', 'c2', '--name', 'night')).toMatchObject({ code: 2, stderr: said(/is for c1, not c2/) });
  expect(await run('drain', '--name', 'nihgt')).toMatchObject({ code: 1, stderr: said(/did you mean "night"/) });
  expect(await run('drain', '--name', 'night', '--pause')).toMatchObject({
    code: 0,
    stdout: 'clusterdrain/night paused\n',
  });
  const second = start(['drain', 'c1', '--name', 'night', '--timeout', '2h', '-o', 'json']);
  await eventually(() => expect(second.seen.stderr).toMatch(/Changed timeoutSeconds.*Paused/s));
  await hub.kill('SIGKILL');
  await serve(new URL(hub.url).port);
  await put(budget('web', { minAvailable: 2 }));
  expect((await run('drain', '--name', 'night', '--resume')).code).toBe(0);

  const { code, stdout, stderr } = await second.ended;
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { spec: { timeoutSeconds: 7200 }, status: { phase: 'Drained' } },
  ]);
  expect(await items('bindings?cluster=c1')).toEqual([]);
  for (const lines of [first.seen.stderr, stderr].map((text) => text.split('\n')))
    expect(lines).toEqual([...new Set(lines)]);
  expect(stderr).not.toContain('\x1b');

  expect((await run('drain', 'c1', '--name', 'night')).code).toBe(0);
  await run('uncordon', 'c1');
  expect(await run('drain', 'c1', '--name', 'night')).toMatchObject({ code: 3, stderr: said(/no longer drained: c1/) });
});

test('on a terminal the progress fits the window, and cancelling ends whoever follows', async () => {
  await put(fleet(20, STRICT));
  const under = terminalIn(cli.home, 60, 10);
  const watch = async (...args: string[]) => {
    const running = start(['drain', '--name', 'all', ...args], { under, env: { TERM: 'xterm' } });
    await eventually(() => expect(running.seen.stdout).toMatch(/BudgetExhausted.*3 of 3.*and \d+ Pending.*detaches/s));
    return running;
  };
  const first = await watch('-l', 'env=prod');
  const frame = stripVTControlCharacters(
    first.seen.stdout.split('\x1b[0J').findLast((text) => text.includes('detaches'))!,
  );
  const lines = frame.trim().split('\r\n');
  expect(frame).toMatch(/c1 +Draining +0\/1 evicted/);
  expect([lines.length < 10, lines.filter((line) => line.length >= 60)]).toEqual([true, []]);
  expect(await first.kill('SIGINT')).toMatchObject({ code: 130, stdout: said(/Detached/) });

  const second = await watch();
  expect(await run('drain', '--name', 'all', '--cancel')).toMatchObject({
    code: 0,
    stderr: said(/Still cordoned: c1\./),
  });
  expect(await second.ended).toMatchObject({ code: 3, stdout: said(/was cancelled/) });
  expect([await items('drains'), await cordoned()]).toEqual([[], ['c1']]);
});

test('plan foretells a failure, live and from a snapshot, and a mistyped drain files nothing', async () => {
  await put(fleet(5), pinned);
  for (const command of ['drain', 'plan', 'cordon', 'uncordon']) {
    expect(await run(command, '-l', 'env=prdo')).toMatchObject({
      code: 2,
      stdout: '',
      stderr: said(/did you mean "prod"/),
    });
  }
  expect(await run('drain', 'c1', 'cc2')).toMatchObject({ code: 2, stderr: said(/did you mean "c2"/) });

  const live = await run('plan', 'c1', 'c2');
  expect(live).toMatchObject({
    code: 3,
    stdout: said(/cordon +c1\n +evict +c1 +web → c[245].*c2: db \(Pinned\).*Assumptions.*Would not finish/s),
  });
  const { stdout: input } = await run('snapshot');
  expect(await cli.run(['plan', 'c1', 'c2', '-f', '-'], { input })).toEqual(live);
  const kept = await hub.run(['plan', 'c1', 'c2', '--keep-pinned', '-o', 'json']);
  expect([kept.code, JSON.parse(kept.stdout)]).toMatchObject([0, { finishes: true, blockers: [] }]);
  expect([await items('drains'), await items('evictions'), await cordoned()]).toEqual([[], [], []]);

  expect(await run('drain', 'c1', 'c2')).toMatchObject({
    code: 3,
    stdout: said(/c1 +Drained.*c2 +Failed.*db \(Pinned\)/s),
  });
});

test('cordon keeps the member budget, and uncordon keeps other taints', async () => {
  const gpu = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };
  await put(member('c1', { taints: [gpu] }), member('c2'), member('c3'), memberBudget('one', { maxUnavailable: 1 }));
  const taints = async () => (await hub.rest('GET', 'clusters/c1')).body.spec.taints;
  expect(await run('cordon', 'c1', 'c2')).toMatchObject({
    code: 3,
    stdout: said(/^c1 cordoned\nc2 refused \(MemberBudgetExhausted\): .*2 of 3/),
  });
  expect(await run('cordon', 'c1', 'c2', '--force', '--reason', 'fire')).toMatchObject({
    code: 0,
    stdout: 'c1 was already cordoned\nc2 cordoned\n',
  });
  expect([await taints(), await items('drains')]).toEqual([[gpu, expect.objectContaining({ key: 'cordon-key' })], []]);

  expect((await run('uncordon', 'c1')).stdout).toBe('c1 uncordoned\n');
  expect((await hub.run(['uncordon', '--all'])).stdout).toBe(
    'c1 was not cordoned\nc2 uncordoned\nc3 was not cordoned\n',
  );
  expect([await taints(), await cordoned()]).toEqual([[gpu], []]);
  expect((await hub.rest('GET', 'clusters/c1')).body.metadata.annotations).not.toHaveProperty([
    'unmoor.dev/cordoned-by',
  ]);
  await eventually(async () =>
    expect(await items('history?cluster=c2&kind=MemberCluster')).toMatchObject([
      { event: 'Uncordoned', requestedBy: expect.any(String) },
      { event: 'Cordoned', reason: 'fire' },
    ]),
  );

  await put(
    memberBudget('none', { minAvailable: 3 }),
    memberBudget('typo', { maxUnavailable: 1, clusterSelector: { matchLabels: { a: 'b' } } }),
  );
  await eventually(async () =>
    expect(await run('doctor')).toMatchObject({
      code: 3,
      stdout: said(/BudgetAllowsNothing +none.*BudgetSelectsNothing +typo/s),
    }),
  );
});

test("a drain's clusters cannot be edited, by REST or in the store", async () => {
  await put(member('c1'), member('c2'));
  const spec = { clusterNames: ['c1'], paused: true };
  const store = kubernetes?.store ?? memoryStore(runtime);
  await hub.rest('POST', 'drains', drain('fixed', spec));
  if (!kubernetes) await store.create(DRAIN, drain('fixed', spec));
  for (const edit of [{ clusterNames: ['c2'] }, { cordonOnly: true }, { clusterNames: null, clusterSelector: {} }]) {
    const refusal = new RegExp(`spec.${Object.keys(edit)[0]}.* cannot be changed`);
    await expect(store.patch(DRAIN, { name: 'fixed' }, { spec: edit })).rejects.toThrow(refusal);
    const sent = await hub.rest('PUT', 'drains/fixed', drain('fixed', mergePatch(spec, edit) as object));
    expect(sent).toMatchObject({ status: 422, body: { detail: said(refusal) } });
  }
  expect(await store.patch(DRAIN, { name: 'fixed' }, { spec: { timeoutSeconds: 9 } })).toHaveProperty(
    'spec.timeoutSeconds',
    9,
  );
});

// The command waits while work/hold-CLUSTER exists, and fails while work/fail-CLUSTER does.
const COMMAND = `cd work; echo "begun"; while [ -e "hold-$UNMOOR_CLUSTER" ]; do sleep 0.05; done
  [ ! -e "fail-$UNMOOR_CLUSTER" ] && echo "$UNMOOR_CLUSTER" >> ran`;
const upgrade = (...flags: string[]) => start(['drain', '-l', 'env=prod', '--name', 'v2', '--exec', COMMAND, ...flags]);
const ran = () => readFileSync(join(cli.home, 'work/ran'), 'utf8').split('\n').filter(Boolean).sort();

/** Counts cordons from every change of the members, and knows nothing of drains. */
async function watchMembers() {
  const source = kubernetes?.store ?? (await connectRest({ url: hub.url })).hub;
  const seen = { out: new Set<string>(), most: 0, cordons: 0 };
  const { version } = await source.list(MEMBER);
  const onChange = ({ object }: any) => {
    if (!object) return;
    if (!isCordoned(object.spec)) seen.out.delete(object.metadata.name);
    else if (!seen.out.has(object.metadata.name)) {
      seen.cordons++;
      seen.most = Math.max(seen.most, seen.out.add(object.metadata.name).size);
    }
  };
  void keepWatching(source, MEMBER, version, onChange, { runtime, signal: watching.signal });
  return seen;
}

async function twelveClusters() {
  await put(fleet(12), memberBudget('two', { maxUnavailable: 2 }));
  const members = await watchMembers();
  return async () => {
    expect([ran(), await cordoned()]).toEqual([clusterNames(12).sort(), []]);
    await eventually(() => expect(members).toEqual({ out: new Set(), most: 2, cordons: 12 }));
  };
}

test('a rolling upgrade runs once for each of 12 clusters, 2 at a time, and not again', async () => {
  const expectUpgraded = await twelveClusters();
  expect(await upgrade('--max-concurrent-clusters', '5').ended).toMatchObject({
    code: 0,
    stdout: said(/Drained: 12 of 12/),
  });
  expect(await upgrade().ended).toMatchObject({ code: 0, stderr: said(/already ended/) });
  await expectUpgraded();
});

test('a rolling upgrade goes on after a failed command, a kill and Ctrl-C, and admits one runner', async () => {
  const expectUpgraded = await twelveClusters();
  const [fail, killed, interrupted] = ['fail-c11', 'hold-c4', 'hold-c7'].map((name) => cli.write(`work/${name}`, ''));
  expect(await upgrade('--max-concurrent-clusters', '2').ended).toMatchObject({
    code: 1,
    stderr: said(/exited with 1 for c11, which stays cordoned/),
  });
  expect([(await items('drains'))[0].spec.paused, await cordoned()]).toEqual([true, expect.arrayContaining(['c11'])]);
  rmSync(fail!);

  const second = upgrade();
  await eventually(() => expect(second.seen.stderr).toContain('[c7] begun'));
  expect(await upgrade().ended).toMatchObject({ code: 1, stderr: said(/is running the commands of drain v2/) });
  // Both held commands die with it. If one did not, its cluster would be counted twice.
  await second.kill('SIGKILL');

  const third = upgrade();
  await eventually(() => expect(third.seen.stderr).toMatch(/\[c[47]\] begun.*\[c[47]\] begun/s));
  third.child.kill('SIGINT');
  await eventually(() => expect(third.seen.stderr).toMatch(/Waiting for the command to end for c[47] and c[47]/));
  for (const hold of [killed, interrupted]) rmSync(hold!);
  expect((await third.ended).code).toBe(130);
  expect(ran()).toEqual(expect.arrayContaining(['c4', 'c7']));

  expect((await upgrade().ended).code).toBe(0);
  await expectUpgraded();
});

test('a rerun takes up a failed upgrade where it stopped, and a second Ctrl-C stops a command', async () => {
  await put(fleet(4), pinned);
  expect(await upgrade().ended).toMatchObject({ code: 3, stdout: said(/c2 +Failed.*c3 +Skipped/s) });
  expect(await run('drain', '--name', 'v2')).toMatchObject({ code: 3, stdout: said(/c2 +Failed/) });
  expect(ran()).toEqual(['c1']);

  const hold = cli.write('work/hold-c3', '');
  const second = upgrade('--keep-pinned');
  await eventually(() => expect(second.seen.stderr).toMatch(/tries c2, c3 and c4 again.*\[c3\] begun/s));
  second.child.kill('SIGINT');
  await eventually(() => expect(second.seen.stderr).toContain('Ctrl-C again'));
  expect(await second.kill('SIGINT')).toMatchObject({ code: 1, stderr: said(/was stopped for c3/) });
  expect([existsSync(hold), ran()]).toEqual([true, ['c1', 'c2']]);
  rmSync(hold);

  expect((await upgrade().ended).code).toBe(0);
  expect([ran(), await cordoned()]).toEqual([clusterNames(4), []]);
  await run('drain', '--name', 'v2', '--cancel');
  expect(await items('drains')).toEqual([]);
});

test('a success that was recorded just before a kill is not repeated', async () => {
  await put(fleet(4));
  const killed = drain('v2', { clusterNames: ['c1', 'c2'], holdUntilUncordoned: true });
  killed.metadata.annotations = { 'unmoor.dev/command-succeeded': 'c1@2' };
  await hub.rest('POST', 'drains', killed);
  expect((await run('drain', '--name', 'v2', '--exec', COMMAND)).code).toBe(0);
  expect([ran(), await cordoned()]).toEqual([['c2'], []]);
});

test('a cordon made after a recorded success is left alone', async () => {
  await put(fleet(4));
  const killed = drain('v2', { clusterNames: ['c1'], holdUntilUncordoned: true });
  killed.metadata.annotations = { 'unmoor.dev/command-succeeded': 'c1@1' };
  await hub.rest('POST', 'drains', killed);
  const rerun = await run('drain', '--name', 'v2', '--exec', COMMAND);
  expect([rerun.code, rerun.stderr, await cordoned()]).toEqual([
    1,
    expect.stringContaining('uncordon it yourself'),
    ['c1'],
  ]);
});

test('a drain that is cancelled while its command runs leaves the cordon', async () => {
  await put(fleet(4));
  const cancel = `"${process.execPath}" -e 'fetch("${hub.url}/api/v1/drains/v2", { method: "DELETE" })'`;
  const { code } = await run('drain', 'c1', '--name', 'v2', '--exec', cancel);
  expect([code, await cordoned()]).toEqual([3, ['c1']]);
});

test('an old success is not repeated once bindings have come back, and applying a drain again keeps its pause', async () => {
  await put([member('c1'), member('c2')]);
  expect((await run('drain', 'c1', '--name', 'm')).code).toBe(0);
  await put([placement('late', pickN(1)), binding('late', 'c1')]);
  expect(await run('drain', 'c1', '--name', 'm')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('Given bindings since'),
  });

  await hub.rest('POST', 'drains', drain('held', { clusterNames: ['c2'], paused: true }));
  await hub.rest('POST', 'apply', drain('held', { clusterNames: ['c2'], reason: 'again' }));
  expect((await hub.rest('GET', 'drains/held')).body.spec).toMatchObject({ paused: true, reason: 'again' });
});
