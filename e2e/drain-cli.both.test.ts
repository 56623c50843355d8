import { expect, test } from '@jest/globals';
import { DRAIN } from '#api/kind';
import { mergePatch } from '#store/local/json';
import { memoryStore } from '#store/local/memory';
import { eventually } from '#testing/eventually';
import { binding, budget, drain, member, memberBudget, pickN, placement } from '#testing/objects';
import { said } from '#testing/said';
import { fleet, pinned, STRICT, useDrainCli } from './drain-cli.js';

const { cli, kubernetes, hub, serve, start, run, items, cordoned, put, upgrade, twelveClusters } = useDrainCli();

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
  await hub().kill('SIGKILL');
  await serve(new URL(hub().url).port);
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

test('plan foretells a failure, live and from a snapshot, and a mistyped drain files nothing', async () => {
  await put(fleet(5), pinned);
  for (const command of ['drain', 'plan', 'cordon', 'uncordon']) {
    expect(await hub().run([command, '-l', 'env=prdo'])).toMatchObject({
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
  const kept = await hub().run(['plan', 'c1', 'c2', '--keep-pinned', '-o', 'json']);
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
  const taints = async () => (await hub().rest('GET', 'clusters/c1')).body.spec.taints;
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
  expect((await hub().run(['uncordon', '--all'])).stdout).toBe(
    'c1 was not cordoned\nc2 uncordoned\nc3 was not cordoned\n',
  );
  expect([await taints(), await cordoned()]).toEqual([[gpu], []]);
  expect((await hub().rest('GET', 'clusters/c1')).body.metadata.annotations).not.toHaveProperty([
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
  const store = kubernetes?.store ?? memoryStore({ now: Date.now, random: Math.random });
  await hub().rest('POST', 'drains', drain('fixed', spec));
  if (!kubernetes) await store.create(DRAIN, drain('fixed', spec));
  for (const edit of [{ clusterNames: ['c2'] }, { cordonOnly: true }, { clusterNames: null, clusterSelector: {} }]) {
    const refusal = new RegExp(`spec.${Object.keys(edit)[0]}.* cannot be changed`);
    await expect(store.patch(DRAIN, { name: 'fixed' }, { spec: edit })).rejects.toThrow(refusal);
    const sent = await hub().rest('PUT', 'drains/fixed', drain('fixed', mergePatch(spec, edit) as object));
    expect(sent).toMatchObject({ status: 422, body: { detail: said(refusal) } });
  }
  expect(await store.patch(DRAIN, { name: 'fixed' }, { spec: { timeoutSeconds: 9 } })).toHaveProperty(
    'spec.timeoutSeconds',
    9,
  );
});

test('a rolling upgrade runs once for each of 12 clusters, 2 at a time, and not again', async () => {
  const expectUpgraded = await twelveClusters();
  expect(await upgrade('--max-concurrent-clusters', '5').ended).toMatchObject({
    code: 0,
    stdout: said(/Drained: 12 of 12/),
  });
  expect(await upgrade().ended).toMatchObject({ code: 0, stderr: said(/already ended/) });
  await expectUpgraded();
});

test('an old success is not repeated once bindings have come back, and applying a drain again keeps its pause', async () => {
  await put([member('c1'), member('c2')]);
  expect((await run('drain', 'c1', '--name', 'm')).code).toBe(0);
  await put([placement('late', pickN(1)), binding('late', 'c1')]);
  expect(await run('drain', 'c1', '--name', 'm')).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('Given bindings since'),
  });

  await hub().rest('POST', 'drains', drain('held', { clusterNames: ['c2'], paused: true }));
  await hub().rest('POST', 'apply', drain('held', { clusterNames: ['c2'], reason: 'again' }));
  expect((await hub().rest('GET', 'drains/held')).body.spec).toMatchObject({ paused: true, reason: 'again' });
});

test('a finished drain expires with its evictions, unless it has a name or is retried', async () => {
  await put(fleet(5), pinned);
  const ttls = async () => (await items('drains')).map(({ spec }) => spec.ttlSecondsAfterFinished);
  expect((await run('drain', 'c1', '--ttl', '1s')).code).toBe(0);
  await eventually(async () => expect([await items('drains'), await items('evictions')]).toEqual([[], []]));
  expect(await cordoned()).toEqual(['c1']);

  const { code, stdout } = await run('drain', 'c2', '-o', 'json');
  expect([code, await ttls()]).toEqual([3, [7 * 86_400]]);
  await run('drain', '--name', JSON.parse(stdout).metadata.name, '--resume');
  await run('drain', 'c1', '--name', 'kept');
  expect(await ttls()).toEqual([undefined, undefined, undefined]);
});
