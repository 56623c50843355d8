// Drains of every pod at once, through two hubs, on members that delete by name and as late as Kubernetes may.
import { LEDGER, POD_BUDGET } from '#api/kind';
import { MEMBER } from '#kubefleet/kinds';
import { memoryStore } from '#store/local/memory';
import { listAll, type Store } from '#store/port';
import { member, ZONE } from '#testing/objects';
import { START_MS, Timeline } from '#testing/timeline';
import { podBudget } from '../../pods/member.js';
import { Dice } from '../dice.js';
import { breachOf, type Rule, type Seat } from './check.js';
import { startHub } from './hub.js';

const FAULTS_END_MS = START_MS + 150_000;
const GIVE_UP_MS = START_MS + 3_600_000;
const RETRY_MS = 5000;
const WEBHOOK_TIMEOUT_MS = 10_000;

/** Ways to break the world's side of the bargain, to show that the check can fail. */
export interface Sabotage {
  requestLifeMs?: number;
  wrap?: (store: Store) => Store;
}

export async function simulatePods(seed: number, { requestLifeMs = 34_000, wrap = (store) => store }: Sabotage = {}) {
  const [dice, timeline] = [new Dice(seed), new Timeline()];
  const store = memoryStore({ now: () => timeline.nowMs, random: dice.random });
  const [violations, counts] = [[] as string[], {} as Record<string, number>];
  const count = (what: string) => (counts[what] = (counts[what] ?? 0) + 1);
  const strikes = (fault: string, probability: number) =>
    timeline.nowMs < FAULTS_END_MS && dice.chance(probability) && count(fault) > 0;

  const [clusters, shards, keepsNames] = [['a', 'b', 'c'], dice.between(1, 2), dice.chance(0.5)];
  const rules = dice.some<Rule>(['count', 'zones', 'partitions'], dice.between(1, 2));
  const maxUnavailable = dice.between(1, 2);
  const specs = {
    count: { maxUnavailable },
    zones: { zones: { topologyKey: ZONE } },
    partitions: { partitions: { topologyKey: 'shard' } },
  };
  for (const name of clusters) await store.create(MEMBER, member(name, { labels: { [ZONE]: name } }));
  for (const rule of rules)
    await store.create(POD_BUDGET, podBudget(rule, { namespace: 'db', selector: {}, ...specs[rule] }));

  let born = 0;
  const podIn = ({ shard }: Seat, state: 'Ready' | 'Pending') => ({
    name: `db-${keepsNames ? shard : born}`,
    uid: `pod-${born++}`,
    state,
    sinceMs: timeline.nowMs,
  });
  const seats = clusters.flatMap((cluster) => Array.from({ length: shards }, (_, shard): Seat => ({ cluster, shard })));
  for (const seat of seats) seat.pod = podIn(seat, 'Ready');
  const scene = { dice, timeline, store: wrap(store), seats, away: new Set<string>(), strikes };
  const hubs = [startHub(scene), startHub(scene)];

  const remove = (seat: Seat, name: string) => {
    if (seat.pod?.name !== name || seat.pod.state === 'Leaving') return;
    seat.pod.state = 'Leaving';
    count('pod evicted');
    const breach = breachOf(seats, rules, maxUnavailable);
    if (breach) violations.push(`at ${timeline.nowMs - START_MS} ms, ${breach}`);
    const next = podIn(seat, 'Pending');
    const steps = [
      () => (seat.pod = undefined),
      () => (seat.pod = next),
      ...(['NotReady', 'Ready'] as const).map(
        (state) => () => seat.pod === next && seat.pod.state !== 'Leaving' && Object.assign(next, { state }),
      ),
    ];
    let delayMs = 0;
    for (const step of steps) timeline.after((delayMs += dice.spread(5, 8000)), step);
  };

  // Its own PodDisruptionBudget never lets this one go, and its drain never gives up.
  const stuck = dice.chance(0.3) ? dice.any(seats) : undefined;
  const evict = (seat: Seat, name: string) => {
    const [sentMs, hub, dryRun] = [timeline.nowMs, dice.any(hubs)!, strikes('dry run', 0.1)];
    const request = { cluster: seat.cluster, namespace: 'db', name, dryRun, timeoutMs: 8000 };
    let answered = false;
    timeline.after(
      WEBHOOK_TIMEOUT_MS,
      () => answered || hub.signal.aborted || violations.push(`no answer for ${name} in time`),
    );
    void hub.guard.review(request).then(({ allowed, explanation }) => {
      answered = true;
      count(explanation.code);
      if (!allowed || dryRun || seat === stuck || explanation.code === 'NoBudget') return;
      const leftMs = sentMs + requestLifeMs - timeline.nowMs;
      timeline.after(strikes('late delete', 0.4) ? dice.between(leftMs / 2, leftMs) : 5, () => remove(seat, name));
    });
  };
  const left = new Set(seats.filter((seat) => seat !== stuck));
  let endMs = GIVE_UP_MS;
  for (const seat of seats) {
    const { name, uid } = seat.pod!;
    const drain = () => {
      if (seat.pod?.uid === uid && seat.pod.state !== 'Leaving') evict(seat, name);
      else left.delete(seat);
      // Long enough for every hold to lapse and be cleared.
      if (left.size === 0) endMs = Math.min(endMs, Math.max(timeline.nowMs, FAULTS_END_MS) + 150_000);
      else if (left.has(seat) || seat === stuck) timeline.after(RETRY_MS, drain);
    };
    timeline.after(dice.pick(1000, 1000, dice.between(1000, 6000)), drain);
  }

  for (let atMs = 3000; atMs < FAULTS_END_MS - START_MS; atMs += dice.between(1, 20_000)) {
    timeline.after(atMs, () => {
      const [index, cluster] = [dice.between(0, 1), dice.any(clusters)!];
      if (strikes('hub crash', 0.4)) hubs.splice(index, 1, startHub(scene))[0]!.kill();
      if (!strikes('member away', 0.15)) return;
      scene.away.add(cluster);
      timeline.after(dice.spread(100, 40_000), () => scene.away.delete(cluster));
    });
  }

  await timeline.runUntil(() => endMs);
  for (const hub of hubs) hub.kill();
  for (const { cluster, shard } of left) violations.push(`the drain of ${cluster}/${shard} never ended`);
  for (const { spec } of await listAll(store, LEDGER))
    if (spec.reservations?.length || spec.pods?.holds?.length)
      violations.push(`a ledger still holds ${JSON.stringify(spec)}`);
  return { violations, counts };
}
