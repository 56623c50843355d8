import { expect, test } from '@jest/globals';
import { eventually } from '#testing/eventually';
import { binding, budget, carrier, CLEANUP, clusterNames, member, pickN, placement } from '#testing/objects';
import { said } from '#testing/said';
import { useDrainCli } from './drain-cli.js';

const { hub, start, run, items, put } = useDrainCli();

const members = (count: number) => clusterNames(count).map((name) => member(name, { labels: { env: 'prod' } }));
const single = (key: string, rules: object = { minAvailable: 1 }) => [
  placement(key, pickN(1), { tier: 'web' }),
  binding(key, 'c1', { finalizers: [CLEANUP] }),
  budget(key, rules),
];
const settlesOn = (clusters: string[]) =>
  eventually(async () =>
    expect((await items('bindings')).map(({ spec }) => spec.targetCluster).sort()).toEqual(clusters),
  );
const metric = (line: RegExp) =>
  eventually(async () => expect((await hub().rest('GET', '/metrics')).body).toMatch(line));

test('move takes a single copy where evict cannot, and history and metrics show the replacement', async () => {
  await put(members(3), single('pay'));
  expect(await run('evict', 'pay', '--from', 'c1')).toMatchObject({
    code: 3,
    stdout: said(/replaceFirst|unmoor move/),
  });
  expect(await run('move', 'pay', '--from', 'c1', '--to', 'c1')).toMatchObject({
    code: 2,
    stderr: said(/another cluster/),
  });
  expect(await run('move', 'pay', '--from', 'c1', '--to', 'cc3')).toMatchObject({
    code: 3,
    stdout: said(/CannotReplace.*did you mean "c3"/),
  });
  expect(await run('move', 'pay', '--from', 'c1', '--to', 'c3')).toMatchObject({
    code: 0,
    stdout: said(/^Evicted .*Its replacement on c3 is available/),
    stderr: said(/waits for its replacement on c3/),
  });
  await settlesOn(['c3']);
  await eventually(async () =>
    expect((await items('history?placement=pay')).filter((each) => each.replacementCluster === 'c3')).toMatchObject([
      { event: 'Evicted' },
      { event: 'Waiting', code: 'ReplacementStarting' },
    ]),
  );
  await metric(/step="Started"} 1\n.*step="Adopted"} 1\n.*step="Removed"} 0/);
});

test('the CLI follows a replacement past --pickup-timeout, and Ctrl-C takes it back', async () => {
  await put(members(2), single('pay', { minAvailable: 1, minReadySeconds: 3600 }));
  const move = start(['move', 'pay', '--from', 'c1', '--pickup-timeout', '2s']);
  await eventually(() => expect(move.seen.stderr).toMatch(/not yet available for 3600s/));
  await metric(/unmoor_replacements{state="Available"} 1/);
  await metric(/unmoor_oldest_unfinished_eviction_seconds{phase="Waiting"} ([4-9]|\d\d)/);
  expect((await items('doctor?uninstall=true')).map(({ check }) => check)).toContain('ReplacementLeft');
  expect(await move.kill('SIGINT')).toMatchObject({ code: 130, stderr: said(/its replacement is being removed/) });
  await settlesOn(['c1']);
  await eventually(async () =>
    expect(await items('history?cluster=c2')).toMatchObject([{ event: 'ReplacementRemoved' }]),
  );
});

test('a move that cannot do what was asked says what to do next', async () => {
  const team = [
    carrier('team', 'team', pickN(1)),
    binding('team', 'c1'),
    placement('team/api', pickN(1)),
    binding('team/api', 'c1'),
  ];
  const held = [placement('held', pickN(1)), binding('held', 'c1', { finalizers: ['example.com/hold'] })];
  await put(members(2), team, held, single('slow', { minAvailable: 1, minReadySeconds: 3600 }));
  expect(await run('move', 'team', '--from', 'c1')).toMatchObject({
    code: 3,
    stderr: said(/Only a drain moves a carrier.*unmoor drain c1 --replace-first/),
  });
  expect((await run('move', 'slow', '--from', 'c1', '--wait', '2s')).stderr).toMatch(/set a longer --wait/);
  expect((await run('evict', 'held', '--from', 'c1')).code).toBe(0);
  expect(await run('move', 'held', '--from', 'c1', '--to', 'c3')).toMatchObject({
    code: 3,
    stdout: said(/CannotReplace.*something else is already removing held from c1, and there is no replacement on c3/),
  });
});

test('plan and drain take --replace-first, and rebalance then refills the cluster once', async () => {
  await put(members(2), ...clusterNames(4, 'app').map((key) => single(key)));
  expect(await run('plan', 'c1')).toMatchObject({ code: 3, stdout: said(/replace-first|replaceFirst/) });
  expect(await run('plan', 'c1', '--replace-first')).toMatchObject({
    code: 0,
    stdout: said(/move +c1 +app1 → c2.*4 evictions \(4 replaced first\)/s),
  });
  expect((await run('drain', 'c1', '--replace-first', '--exec', 'true')).code).toBe(0);
  await settlesOn(['c2', 'c2', 'c2', 'c2']);

  expect(await run('rebalance', '-l', 'env=prdo')).toMatchObject({ code: 2, stderr: said(/did you mean "prod"/) });
  expect(await hub().run(['rebalance', '--placements', 'tier=db'])).toMatchObject({
    code: 2,
    stderr: said(/no PickN placement/),
  });
  expect(await run('rebalance', '--dry-run')).toMatchObject({
    code: 0,
    stdout: said(/c1 +0 +2\nc2 +4 +2.*Would move 2 copies/s),
  });
  await settlesOn(['c2', 'c2', 'c2', 'c2']);
  const { code, stdout } = await hub().run(['rebalance', '-l', 'env=prod', '--placements', 'tier=web', '-o', 'json']);
  expect([code, JSON.parse(stdout).moves]).toMatchObject([0, [{ outcome: 'Moved', to: 'c1' }, { outcome: 'Moved' }]]);
  expect(await run('rebalance')).toMatchObject({ code: 0, stdout: said(/Nothing to move/) });
  await settlesOn(['c1', 'c1', 'c2', 'c2']);
});

test('a rebalance whose move runs out of time says so, and leaves the copy where it was', async () => {
  await put(members(2), ...['a', 'b'].map((key) => single(key, { minAvailable: 1, minReadySeconds: 3600 })));
  expect(await run('rebalance', '--wait', '2s')).toMatchObject({
    code: 3,
    stdout: said(/c1: a \(TimedOut\).*Moved 0 of 1 copy/s),
  });
  await settlesOn(['c1', 'c1']);
});
