// Pod decisions one after another, on members held in memory and a clock that the test moves.
import { expect, test } from '@jest/globals';
import { timestamp } from '#api/object';
import { selects } from '#api/selector';
import { Fleet } from '#fleet/fleet';
import { admit } from '#pods/decision/admit';
import { MAX_HOLDS } from '#pods/decision/holds';
import { podEntriesOf, podStateOf } from '#pods/decision/pod-state';
import { diagnosePodBudget } from '#pods/diagnose-pod-budget';
import { KubernetesMember } from '#pods/members/kubernetes-member';
import { podBudgetStatusOf } from '#pods/pod-budget-status';
import { readMembers } from '#pods/read-members';
import { realRuntime } from '#runtime/runtime';

const START_MS = Date.UTC(2030, 0);
const GATE = { healthGate: { http: { url: 'http://gate.invalid' }, settleSeconds: 0 } };
const OWNER = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'db' };

/** Each member has `replicas` Ready pods, p1 and so on, whose zone is the member's name. */
function fleetOf(clusters: string[], replicas: number, rules: object) {
  const podOf = (cluster: string, name: string, more = {}) => ({
    name,
    uid: cluster + name,
    labels: { app: 'db', zone: cluster },
    owner: OWNER,
    state: 'Ready',
    sinceMs: 0,
    ...more,
  });
  const pods: Record<string, any[]> = Object.fromEntries(
    clusters.map((cluster) => [
      cluster,
      Array.from({ length: replicas }, (_, index) => podOf(cluster, `p${index + 1}`)),
    ]),
  );
  const budget: any = {
    metadata: { name: 'db', uid: 'u', generation: 1 },
    spec: { clusterSelector: {}, namespace: 'db', selector: { matchLabels: { app: 'db' } }, ...rules },
  };
  const world = { pods, budget, podOf, away: '', scaler: OWNER, ledger: undefined as any, evict };
  const memberOf = (cluster: string) => ({
    pods: (_namespace, selector) =>
      cluster === world.away
        ? Promise.reject(new Error('away'))
        : Promise.resolve(pods[cluster]!.filter(({ labels }) => selects(selector, labels))),
    scalerOf: () => Promise.resolve(world.scaler),
    scaleOf: () => Promise.resolve({ replicas }),
  });
  const vantage: any = {
    fleet: new Fleet('embedded'),
    members: { names: () => clusters, get: memberOf },
    runtime: realRuntime(console),
  };

  /** Gives the code. Any health gate reads green. */
  async function evict(cluster: string, name: string, seconds: number) {
    const nowMs = START_MS + seconds * 1000;
    const state = podStateOf(budget, await readMembers(vantage, budget, world.ledger), world.ledger, nowMs, nowMs);
    const green = new Map([['FleetPodDisruptionBudget:db', { open: true, message: '' }]]);
    const { states, explanation } = admit(
      [state],
      cluster,
      pods[cluster]!.find((pod) => pod.name === name),
      nowMs,
      green,
    );
    world.ledger = { ...states[0]!.snapshot.ledger, pods: podEntriesOf(states[0]!) };
    return explanation.code;
  }
  return world;
}

const quorum = (rules: object = { maxUnavailable: 1 }) => fleetOf(['a', 'b', 'c'], 1, rules);

test('a pod that returns under its name holds others up while the admitted request can land, and no longer', async () => {
  const { pods, podOf, evict } = quorum();
  expect(await evict('a', 'p1', 0)).toBe('WithinBudget');
  pods.a = [podOf('a', 'p1', { uid: 'again' })];
  expect([await evict('b', 'p1', 34), await evict('b', 'p1', 41)]).toEqual(['BudgetExhausted', 'WithinBudget']);
});

test('retries extend a hold for 20 seconds, and then others get a turn', async () => {
  const { evict } = quorum();
  const codes = [
    await evict('a', 'p1', 0),
    await evict('a', 'p1', 19),
    await evict('a', 'p1', 20),
    await evict('b', 'p1', 58),
  ];
  expect(codes).toEqual(['WithinBudget', 'WithinBudget', 'AlreadyReserved', 'BudgetExhausted']);
  expect([await evict('a', 'p1', 60), await evict('b', 'p1', 61)]).toEqual(['AlreadyReserved', 'WithinBudget']);
});

test('editing the selector does not forget an owner whose only pod is missing', async () => {
  const { pods, budget, evict } = quorum();
  await evict('a', 'p1', 0);
  pods.a = [];
  budget.spec.selector = { matchExpressions: [{ key: 'app', operator: 'In', values: ['db'] }] };
  expect(await evict('b', 'p1', 100)).toBe('BudgetExhausted');
});

test('a ReplicaSet that a Deployment adopts is not expected twice', async () => {
  const world = quorum();
  await world.evict('a', 'p1', 0);
  world.scaler = { ...OWNER, kind: 'Deployment' };
  expect(await world.evict('b', 'p1', 100)).toBe('WithinBudget');
});

test('a gate stays closed while a delete can still land in a member that cannot be seen', async () => {
  const world = quorum(GATE);
  expect(await world.evict('a', 'p1', 0)).toBe('WithinBudget');
  world.away = 'a';
  expect(await world.evict('b', 'p1', 15)).toBe('HealthGateClosed');
});

test('a pod stuck on a dead node does not close a gate for ever', async () => {
  const { pods, podOf, evict } = quorum(GATE);
  pods.a!.push(podOf('a', 'stuck', { state: 'Leaving', sinceMs: START_MS }));
  expect([await evict('b', 'p1', 599), await evict('b', 'p1', 601)]).toEqual(['HealthGateClosed', 'WithinBudget']);
});

test.each([
  [false, 'WithinBudget'],
  [true, 'ZoneDisrupted'],
])('a pending replacement in one zone hides no pod that another has lost (lost: %s)', async (lost, code) => {
  const { pods, podOf, evict } = fleetOf(['a', 'b'], 2, { zones: { topologyKey: 'zone', source: 'Pod' } });
  await evict('a', 'p1', 0);
  pods.a![0] = podOf('a', 'new', { state: 'Pending' });
  if (lost) pods.b!.pop();
  expect(await evict('a', 'p2', 5)).toBe(code);
});

test('a ledger with no room for another hold says so, and not that the budget is spent', async () => {
  const world = quorum();
  const [since, until] = [timestamp(START_MS), timestamp(START_MS + 40_000)];
  const holds = Array.from({ length: MAX_HOLDS }, (_, index) => ({ slot: `a/job${index}`, uid: 'u', since, until }));
  world.ledger = { pods: { holds } };
  expect([await world.evict('b', 'p1', 1), await world.evict('b', 'p1', 60)]).toEqual(['LedgerFull', 'WithinBudget']);
});

test('the scope that a ledger stores has one text, in whatever order the selector is written', async () => {
  const world = quorum();
  const matchExpressions = [{ key: 'zone', operator: 'In', values: ['c', 'a', 'b'] }];
  world.budget.spec.selector = { matchLabels: { zone: 'a', app: 'db' }, matchExpressions };
  await world.evict('a', 'p1', 0);
  expect(world.ledger.pods.scope).toBe('db app=db,zone in (a,b,c),zone=a');
});

test.each([
  [{}, 'no pod in namespace db exists'],
  [{ matchLabels: { app: 'db' } }, 'no pod in namespace db has the labels app=db'],
])('the status says why the selector %j selects nothing', (selector, why) => {
  const { budget } = quorum({ maxUnavailable: 1, selector });
  const state = podStateOf(budget, [{ cluster: 'a', pods: [], owners: [] }], undefined, START_MS, START_MS);
  expect(podBudgetStatusOf(state, 1, START_MS).conditions?.[1]?.message).toBe(`budget db guards nothing: ${why}`);
});

test('a pile of finished pods hides none that runs, and past the limit is refused', async () => {
  const podsIn = (phase: string, length: number) => Array(length).fill({ metadata: {}, spec: {}, status: { phase } });
  const behind = (pages: number) => {
    const list = (_kind, { next = '0' }) =>
      Promise.resolve(
        Number(next) < pages
          ? { items: podsIn('Succeeded', 1000), next: String(Number(next) + 1) }
          : { items: podsIn('Running', 1) },
      );
    return new KubernetesMember({ list } as any, realRuntime(console)).pods('db', {}, 10);
  };
  expect((await behind(49)).at(-1)?.state).not.toBe('Finished');
  await expect(behind(51)).rejects.toThrow('over 50000 pods in db are selected; delete the finished ones');
});

test.each([{ maxUnavailable: 0 }, { maxUnavailable: 1 }, { minAvailable: '100%' }])(
  'over the pods of a Job, doctor names a remedy that can help %j',
  (rules) => {
    const { budget, podOf } = quorum(rules);
    const pods = [podOf('a', 'p1', { owner: { apiVersion: 'batch/v1', kind: 'Job', name: 'db' } })];
    const state = podStateOf(
      budget,
      [{ cluster: 'a', pods, owners: [], unowned: 'p1' }],
      undefined,
      START_MS,
      START_MS,
    );
    expect(diagnosePodBudget({ ...budget, status: podBudgetStatusOf(state, 1, START_MS) })).toMatchObject([
      { check: 'BudgetMisconfigured', message: expect.stringContaining('use only a whole minAvailable') },
    ]);
  },
);

test('pods that are younger than minReadySeconds are not free to go, even under AlwaysAllow', async () => {
  const { pods, evict } = quorum({ maxUnavailable: 1, minReadySeconds: 60, unhealthyEvictionPolicy: 'AlwaysAllow' });
  for (const [pod] of Object.values(pods)) pod.sinceMs = START_MS;
  expect([await evict('a', 'p1', 1), await evict('a', 'p1', 60)]).toEqual(['BudgetExhausted', 'WithinBudget']);
});
