// A plan against what the real controllers then do, beside the stand-in, in virtual time.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { isDrainFinished } from '#api/codes';
import { DRAIN } from '#api/kind';
import { Manager } from '#controllers/manager';
import { FakeFleet } from '#fake-fleet/fake-fleet';
import { planDrain } from '#fleet/plan/planner';
import { MEMBER } from '#kubefleet/kinds';
import { loadFleet } from '#services/load-fleet';
import { memoryStore } from '#store/local/memory';
import {
  binding,
  budget,
  CLEANUP,
  drain,
  kubeFleetBudget,
  member,
  memberBudget,
  pickAll,
  pickFixed,
  pickN,
  placement,
  SHARD,
  ZONE,
} from '#testing/objects';
import { putInto } from '#testing/put';
import { runtime as real } from '#testing/test-hub';
import { START_MS, Timeline } from '#testing/timeline';

const RUNS = Number(process.env.PLAN_RUNS ?? 150);
const CLUSTERS = ['a', 'b', 'c'].flatMap((zone) => ['0', '1', '2'].map((shard) => zone + shard));
const RULES = [
  undefined,
  undefined,
  { maxUnavailable: 1 },
  { maxUnavailable: 1, minReadySeconds: 5 },
  { maxUnavailable: '50%' },
  { minAvailable: 1 },
  { minAvailable: 2 },
  { zones: { topologyKey: ZONE, settleSeconds: 5 } },
  { partitions: { topologyKey: SHARD } },
  { maxUnavailable: 1, healthGate: { http: { url: 'http://gate.invalid' }, settleSeconds: 2 } },
  { windows: [{ schedule: '1 0 * * *', durationMinutes: 60 }] },
  { windows: [{ schedule: '0 12 * * *', durationMinutes: 60 }] },
  { minAvailable: '100%', replaceFirst: true },
  { maxUnavailable: 1, replaceFirst: false },
  'kubefleet',
];

const workload = fc.record({
  policy: fc.constantFrom(...Array<string>(8).fill('PickN'), 'PickAll', 'PickAll', 'PickFixed'),
  clusters: fc.shuffledSubarray(CLUSTERS, { minLength: 1, maxLength: 6 }),
  rules: fc.constantFrom<any>(...RULES),
});
const scenario = fc.record({
  workloads: fc.array(workload, { minLength: 1, maxLength: 4 }),
  memberRules: fc.constantFrom<any>(
    undefined,
    undefined,
    undefined,
    { maxUnavailable: 2 },
    { maxUnavailable: 4 },
    { zones: { topologyKey: ZONE, settleSeconds: 3 } },
  ),
  dead: fc.subarray(CLUSTERS, { maxLength: 1 }).chain((one) => fc.constantFrom([], [], one)),
  spec: fc.record({
    clusterNames: fc.shuffledSubarray(CLUSTERS, { minLength: 1, maxLength: 5 }),
    maxConcurrentClusters: fc.integer({ min: 1, max: 3 }),
    keep: fc.record({ pinned: fc.boolean() }),
    holdUntilUncordoned: fc.constantFrom(false, false, true),
    replaceFirst: fc.constantFrom(false, false, true),
    timeoutSeconds: fc.constant(120),
  }),
});

function manifestsOf({ workloads, memberRules, dead }): any[] {
  return [
    ...CLUSTERS.map((name) => ({
      ...member(name, { labels: { [ZONE]: name[0], [SHARD]: name[1] } }),
      status: dead.includes(name) ? { agentStatus: [] } : undefined,
    })),
    ...(memberRules ? [memberBudget('fleet', memberRules)] : []),
    ...workloads.flatMap(({ policy, clusters, rules }, index) => {
      const name = `p${index}`;
      const guard = rules === 'kubefleet' ? kubeFleetBudget(name, { minAvailable: 1 }) : rules && budget(name, rules);
      return [
        placement(
          name,
          { PickN: pickN(clusters.length), PickAll: pickAll(), PickFixed: pickFixed(...clusters) }[policy],
        ),
        ...(policy === 'PickAll' ? CLUSTERS : clusters).map((cluster) =>
          binding(name, cluster, { finalizers: [CLEANUP] }),
        ),
        ...(guard ? [guard] : []),
      ];
    }),
  ];
}

async function planAndDrain(given) {
  const time = new Timeline();
  let seed = 1;
  const runtime = {
    log: real.log,
    now: () => time.nowMs,
    after: time.after.bind(time),
    random: () => (seed = (seed * 48271) % 2147483647) / 2147483647,
  };
  const store = memoryStore(runtime);
  await putInto(store, manifestsOf(given));
  const fleet = await loadFleet(store);
  const before = JSON.stringify([[...fleet.bindings.values()], [...fleet.members.values()], fleet.ledgers.size]);
  const plan = planDrain(fleet, given.spec, time.nowMs);
  expect(JSON.stringify([[...fleet.bindings.values()], [...fleet.members.values()], fleet.ledgers.size])).toBe(before);

  const probe = () => Promise.resolve({ open: true, message: '' });
  const hub = new Manager({ store, runtime, probe, history: { append: () => Promise.resolve() } });
  const standIn = new FakeFleet({ store, runtime, delayMs: 500 });
  hub.cache.on('changed', new AbortController().signal, (kind, _ref, object: any) => {
    const upgraded =
      kind === DRAIN ? (object.status?.clusters ?? []).filter(({ phase }) => phase === 'AwaitingUncordon') : [];
    for (const { name } of upgraded) void store.patch(MEMBER, { name }, { spec: { taints: null } });
  });
  hub.start();
  standIn.start();
  await store.create(DRAIN, drain('d', given.spec));
  await time.runUntil(() => (isDrainFinished(hub.cache.drains.get('d') ?? {}) ? 0 : START_MS + 700_000));
  await Promise.all([hub.stop(), standIn.stop()]);
  return { plan, status: (await store.get(DRAIN, { name: 'd' }))!.status! };
}

test(
  'what plan says will finish does finish, and what it says is stuck is stuck',
  async () => {
    const outcomes = { finished: 0, stuck: 0, codes: new Set<string>() };
    await fc.assert(
      fc.asyncProperty(scenario, async (given) => {
        const { plan, status } = await planAndDrain(given);
        expect({ plan, status, agree: plan.finishes === (status.phase === 'Drained') }).toMatchObject({ agree: true });
        outcomes[plan.finishes ? 'finished' : 'stuck']++;
        for (const { code } of plan.blockers) outcomes.codes.add(code);
      }),
      { seed: Number(process.env.PLAN_SEED ?? 4), numRuns: RUNS },
    );
    expect(Math.min(outcomes.finished, outcomes.stuck)).toBeGreaterThan(30);
    expect([...outcomes.codes]).toEqual(
      expect.arrayContaining(['BudgetExhausted', 'MemberBudgetExhausted', 'OutsideWindow', 'Pinned', 'ZoneDisrupted']),
    );
  },
  RUNS * 600,
);
