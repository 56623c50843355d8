// Plans the moves that even out PickN copies. It takes one copy at a time from the fullest cluster to the emptiest that
// the copy may go to, until no move narrows a gap of two or more. The same fleet then gives no further move.
import { keyOf } from '#api/object';
import type { HeldCopy, RebalancePlan, RebalanceScope } from '#api/rebalance-plan';
import { selects } from '#api/selector';
import { compareText } from '#api/words';
import type { BindingFacts } from '#kubefleet/binding';
import type { MemberFacts } from '#kubefleet/member';
import { isCordoned } from '#kubefleet/taints';
import type { Fleet } from '../fleet.js';
import { outageOf } from '../outages.js';
import { DryRunFleet } from '../plan/dry-run-fleet.js';
import { snapshotOf } from '../placement-snapshot.js';
import { leftoversOf } from '../replacement/leftovers.js';
import { destinationsOf, refusalOfMove } from './destinations.js';
import { inWaves, type Move } from './waves.js';

/** With a gap of one, a move would only swap the two clusters' loads. */
const MIN_GAP = 2;

interface Cluster {
  readonly name: string;
  /** Its place in the rebalancer's list. */
  readonly position: number;
  /** The keys of the selected bindings on it. */
  readonly copies: Set<string>;
}

interface Candidate {
  readonly binding: BindingFacts;
  readonly to: Cluster;
}

/** `toBeDrained` are the clusters that a drain under way has yet to empty. */
export function planRebalance(
  fleet: Fleet,
  { clusterSelector = {}, placementSelector = {} }: RebalanceScope,
  toBeDrained: ReadonlySet<string>,
  nowMs: number,
): RebalancePlan {
  const dryRun = new DryRunFleet(fleet, nowMs);
  // A move that is under way is counted as done.
  for (const { spec } of fleet.ledgers.values()) {
    const copies = spec.replacement ? dryRun.fleet.bindings.by('placement', spec.placement ?? '') : [];
    const old = copies.find(({ uid }) => uid === spec.replacement?.replaces.uid);
    if (old && copies.some(({ name }) => name === spec.replacement?.bindingName)) dryRun.remove(old);
  }
  // What a cancelled move has left over is about to be removed, and would make its cluster look fuller than it is.
  for (const key of fleet.bindings.groups('replacement')) {
    const { toRemove } = leftoversOf(fleet, snapshotOf(fleet, key, nowMs), nowMs);
    for (const binding of fleet.bindings.by('replacement', key))
      if (toRemove.some(({ copy }) => copy.uid === binding.uid)) dryRun.remove(binding);
  }
  const isSelected = (binding: BindingFacts): boolean => {
    const placement = fleet.placementOf(binding);
    const isMovable = placement?.policy === 'PickN' && !placement.deleting && binding.wanted && !binding.leaving;
    return isMovable && selects(placementSelector, placement.labels);
  };
  const copiesOn = (name: string): string[] =>
    dryRun.fleet.bindings.by('cluster', name).filter(isSelected).map(keyOf).sort();
  const clusters = [...fleet.members.values()]
    .filter(({ labels }) => selects(clusterSelector, labels))
    .sort((a, b) => compareText(a.name, b.name))
    .map((member) => {
      const { name } = member;
      const skipped = toBeDrained.has(name) ? 'is about to be drained' : whyOutOfService(fleet, member, nowMs);
      return { name, before: copiesOn(name).length, skipped };
    });

  const inService = clusters.filter(({ skipped }) => skipped === undefined);
  const rebalancer = new Rebalancer(
    dryRun,
    inService.map(({ name }, position) => ({ name, position, copies: new Set(copiesOn(name)) })),
  );
  const { moves, held } = rebalancer.run();
  return {
    clusters: clusters.map((cluster) => ({ ...cluster, after: copiesOn(cluster.name).length })),
    moves: inWaves(fleet, moves),
    held,
  };
}

function whyOutOfService(fleet: Fleet, member: MemberFacts, nowMs: number): string | undefined {
  if (isCordoned(member)) return 'is cordoned';
  const health = fleet.healthOf(member.name, nowMs);
  if (health !== 'Healthy') return `is ${health.toLowerCase()}`;
  return outageOf(fleet, member.name) && 'is not back in service yet';
}

class Rebalancer {
  private readonly moves: Move[] = [];
  /** By placement. */
  private readonly moveCounts = new Map<string, number>();
  /** By placement, and then by binding: a flag for each cluster that the copy may go to. Scoring them is the main cost. */
  private readonly destinations = new Map<string, Map<string, Uint8Array>>();
  /** By binding: the refusals of the present pass. */
  private readonly held = new Map<string, HeldCopy>();

  constructor(
    private readonly dryRun: DryRunFleet,
    private readonly clusters: readonly Cluster[],
  ) {}

  /** A move can make another possible, as when a namespace arrives on a cluster, so passes repeat until one is idle. */
  run(): { moves: Move[]; held: HeldCopy[] } {
    do {
      this.destinations.clear();
      this.held.clear();
    } while (this.pass());
    return { moves: this.moves, held: [...this.held.values()] };
  }

  /** Returns whether anything moved. */
  private pass(): boolean {
    const sources = new Set(this.clusters);
    let hasMoved = false;
    while (sources.size > 0) {
      const from = [...sources].reduce((fullest, each) => (each.copies.size > fullest.copies.size ? each : fullest));
      const candidate = this.bestMoveFrom(from);
      if (!candidate) sources.delete(from);
      else if (this.tryMove(from, candidate)) hasMoved = true;
    }
    return hasMoved;
  }

  private bestMoveFrom(from: Cluster): Candidate | undefined {
    let targets = this.clusters
      .filter(({ copies }) => copies.size <= from.copies.size - MIN_GAP)
      .sort((a, b) => a.copies.size - b.copies.size);
    let best: Candidate | undefined;
    // A placement's moves take turns, so of equally good moves the one whose placement has moved least is taken.
    const movesOf = ({ placement = '' }: BindingFacts): number => this.moveCounts.get(placement) ?? 0;
    const bindings = [...from.copies]
      .flatMap((key) => (this.held.has(key) ? [] : (this.dryRun.fleet.bindings.get(key) ?? [])))
      .sort((a, b) => movesOf(a) - movesOf(b));
    for (const binding of bindings) {
      if (targets.length === 0) break;
      const flags = this.destinationsOf(binding);
      const to = targets.find(({ position }) => flags[position]);
      if (!to) continue;
      best = { binding, to };
      targets = targets.filter(({ copies }) => copies.size < to.copies.size);
    }
    return best;
  }

  private destinationsOf(binding: BindingFacts): Uint8Array {
    const { placement = '', name } = binding;
    const known = this.destinations.get(placement) ?? new Map<string, Uint8Array>();
    let flags = known.get(name);
    if (!flags) {
      const names = destinationsOf(this.dryRun.fleet, binding, this.dryRun.nowMs);
      flags = Uint8Array.from(this.clusters, (cluster) => Number(names.has(cluster.name)));
      this.destinations.set(placement, known.set(name, flags));
    }
    return flags;
  }

  private tryMove(from: Cluster, { binding, to }: Candidate): boolean {
    const [{ placement = '' }, key] = [binding, keyOf(binding)];
    const refusal = refusalOfMove(this.dryRun.fleet, binding, to.name, this.dryRun.nowMs);
    if (refusal) {
      this.held.set(key, { placement, cluster: from.name, code: refusal.code, message: refusal.message });
      return false;
    }
    this.dryRun.move(binding, to.name);
    from.copies.delete(key);
    to.copies.add(key);
    this.destinations.delete(placement);
    this.moveCounts.set(placement, (this.moveCounts.get(placement) ?? 0) + 1);
    this.moves.push({ placement, from: from.name, to: to.name });
    return true;
  }
}
