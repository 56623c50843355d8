import { isDrainFinished } from '#api/codes';
import { ApiError } from '#api/errors';
import { DRAIN, EVICTION, typeOf } from '#api/kind';
import type { ClusterDrain, DrainSpec, DrainStatus } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import { refOf, timestamp, type Stored } from '#api/object';
import type { Plan, PlannedEviction, Wave } from '#api/plan';
import { compareText } from '#api/words';
import type { Verdict } from '#engine/decide';
import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import { judgeCordon, memberSnapshot } from '../member-budgets.js';
import { shortfallsOf } from '../shortfalls.js';
import { advance } from './advance.js';
import { assumptionsOf } from './assumptions.js';
import { Rehearsal, REHEARSED } from './rehearsal.js';
import { keepsCordon } from './return-to-service.js';
import { deadlinesOf } from './situation.js';
import type { Resident } from './stance.js';
import { targetsOf } from './targets.js';

/** Windows that never overlap would otherwise be waited for in turn, for ever. */
const MAX_FRUITLESS_WAITS = 200;

/** Runs the drain's own steps and the engine on a copy of the fleet. Nothing else is changed. */
export function planDrain(fleet: Fleet, spec: DrainSpec, nowMs: number): Plan {
  const targets = targetsOf(fleet, spec);
  if ('fault' in targets) throw new ApiError('Invalid', targets.fault);
  const rehearsal = new Rehearsal(fleet, nowMs);
  const { status, waves } = new Planner(rehearsal, spec).run();
  const evicted = waves.flatMap(({ evictions }) => evictions.map(({ placement }) => placement));
  const shortfalls = shortfallsOf(rehearsal.fleet, evicted, rehearsal.nowMs);
  const { phase, clusters = [], blockers = [] } = status;
  const finishes = phase === 'Drained' || phase === 'Cordoned';
  return { finishes, clusters, waves, blockers, shortfalls, assumptions: assumptionsOf(fleet, spec, targets, nowMs) };
}

function emptyWave(number: number): Wave {
  return { number, uncordon: [], cordon: [], evictions: [] };
}

class Planner {
  private readonly drain: Stored<ClusterDrain>;
  private readonly waves: Wave[] = [];
  private wave = emptyWave(1);
  /** The evictions of the clusters being drained, as they would stand, by cluster and then by binding UID. */
  private readonly evictions = new Map<string, Map<string, ClusterEviction>>();
  /** Placements that may gain a copy when a cluster is uncordoned. */
  private readonly short = new Set<string>();
  private recheckAtMs = Infinity;

  constructor(
    private readonly rehearsal: Rehearsal,
    spec: DrainSpec,
  ) {
    this.drain = { ...typeOf(DRAIN), metadata: { name: 'plan', ...REHEARSED }, spec: { ...spec, paused: false } };
  }

  run(): { status: DrainStatus; waves: Wave[] } {
    const { rehearsal, drain } = this;
    for (let stalled = false, waits = 0; ;) {
      const draining = drain.status?.clusters?.filter(({ phase }) => phase === 'Draining') ?? [];
      const own = draining.flatMap(({ name }) => [...(this.evictions.get(name)?.values() ?? [])]);
      const { status, evictable } = advance(rehearsal.fleet, drain, own, rehearsal.nowMs);
      const moved = status.clusters?.some(({ phase }, index) => phase !== drain.status?.clusters?.[index]?.phase);
      drain.status = status;
      if (isDrainFinished(drain)) break;

      // The step after the first that changes nothing is the one whose blockers name every refusal.
      if (this.turnClusters(status) || this.evictAll(evictable) || moved) [stalled, waits] = [false, 0];
      else if (!stalled) stalled = true;
      else if (waits++ < MAX_FRUITLESS_WAITS && this.waitForTime(status)) stalled = false;
      else break;
    }
    if (this.wave.cordon.length + this.wave.uncordon.length > 0) this.waves.push(this.wave);
    return { status: drain.status, waves: this.waves };
  }

  private turnClusters({ clusters = [] }: DrainStatus): boolean {
    let turned = false;
    for (const progress of clusters) {
      const { name, phase } = progress;
      const cordon = phase === 'Cordoning';
      // A member that is not healthy never ends its turn, so it is uncordoned only once.
      const uncordon =
        phase === 'AwaitingUncordon' &&
        !keepsCordon(this.drain.spec, progress) &&
        ![...this.waves, this.wave].some((each) => each.uncordon.includes(name));
      if (!cordon && !uncordon) continue;
      // A wave reads as its uncordons and then its cordons, so the turn of a cluster with nothing to evict needs two.
      if (uncordon && this.wave.cordon.includes(name)) this.nextWave();
      this.rehearsal.setCordon(name, cordon);
      this.wave[cordon ? 'cordon' : 'uncordon'].push(name);
      turned = true;
      if (uncordon) for (const key of this.short) if (!this.refill(key)) this.short.delete(key);
    }
    return turned;
  }

  private nextWave(): void {
    this.wave = emptyWave(this.waves.push(this.wave) + 1);
  }

  /** Says whether the placement may still lack a copy. */
  private refill(key: string): boolean {
    const { fleet } = this.rehearsal;
    this.rehearsal.schedule(key);
    return fleet.bindings.by('placement', key).length < (fleet.placements.get(key)?.expected ?? Infinity);
  }

  private evictAll(evictable: readonly Resident[]): boolean {
    const byPlacement = new Map<string, BindingFacts[]>();
    for (const { binding } of evictable) {
      if (binding.placement)
        byPlacement.set(binding.placement, [...(byPlacement.get(binding.placement) ?? []), binding]);
    }
    this.recheckAtMs = Infinity;
    let placed = false;
    for (const [placement, bindings] of [...byPlacement].sort(([a], [b]) => compareText(a, b))) {
      const going: PlannedEviction[] = [];
      for (const [index, verdict] of this.rehearsal.evict(placement, bindings, this.drain.spec.force).entries()) {
        const binding = bindings[index] as BindingFacts;
        const { code, message } = verdict.explanation;
        this.note(placement, binding, verdict);
        if (verdict.granted) going.push({ placement, cluster: binding.slot, code, message });
      }
      if (this.rehearsal.schedule(placement, going)) placed = true;
      this.wave.evictions.push(...going);
      this.short.add(placement);
    }
    if (this.wave.evictions.length === 0) return placed;
    this.nextWave();
    return true;
  }

  private note(
    key: string,
    { slot: clusterName, name, uid }: BindingFacts,
    { phase, explanation, recheckAtMs = Infinity }: Verdict,
  ): void {
    const { name: placementName, namespace: placementNamespace } = refOf(key);
    const spec = { placementName, placementNamespace, clusterName };
    const eviction = {
      ...typeOf(EVICTION),
      metadata: { name },
      spec,
      status: { phase, ...explanation, binding: { name, uid } },
    };
    this.evictions.set(
      clusterName,
      (this.evictions.get(clusterName) ?? new Map<string, ClusterEviction>()).set(uid, eviction),
    );
    this.recheckAtMs = Math.min(this.recheckAtMs, recheckAtMs);
  }

  /** Moves the clock to the next moment at which anything can change. False if there is none. */
  private waitForTime({ clusters = [], blockers = [] }: DrainStatus): boolean {
    const { fleet, nowMs } = this.rehearsal;
    const members = memberSnapshot(fleet, nowMs);
    const refused = new Set(blockers.filter(({ placement }) => placement === undefined).map(({ cluster }) => cluster));
    const openingsMs = members.copies
      .filter(({ slot }) => refused.has(slot))
      .map((copy) => judgeCordon(fleet, members, copy, nowMs).refusal?.untilMs);
    const deadlinesMs = clusters
      .filter(({ phase }) => phase === 'Draining')
      .flatMap((progress) => Object.values(deadlinesOf(this.drain.spec, progress)));
    const soonest = (timesMs: (number | undefined)[]): number =>
      Math.min(...timesMs.map((ms = Infinity) => (ms > nowMs ? ms : Infinity)));
    const [openingMs, deadlineMs] = [soonest([this.recheckAtMs, ...openingsMs]), soonest(deadlinesMs)];
    this.rehearsal.nowMs = Math.min(openingMs, deadlineMs);
    if (this.rehearsal.nowMs === Infinity) return false;
    // What this wave has cordoned or uncordoned so far happens at once, before the wait.
    if (this.wave.cordon.length + this.wave.uncordon.length > 0) this.nextWave();
    this.wave.notBefore = timestamp(this.rehearsal.nowMs);
    return true;
  }
}
