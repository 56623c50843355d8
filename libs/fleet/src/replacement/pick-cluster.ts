// Where a replacement may go. KubeFleet never checks a binding that unmoor creates, so every one of its scheduler's
// filters is applied here, also to a cluster that the user has named.
import { labelOf, refOf } from '#api/object';
import { didYouMean } from '#api/suggest';
import { compareText, listOf } from '#api/words';
import { applicableBudgets } from '#engine/applicable-budgets';
import { stayingCopies } from '#engine/availability';
import { isEnforced } from '#engine/budgets';
import type { Copy, Snapshot } from '#engine/model';
import type { MemberFacts } from '#kubefleet/member';
import type { PlacementFacts } from '#kubefleet/placement';
import { candidatesFor } from '#kubefleet/scheduler/candidates';
import { holdersOf } from '#kubefleet/scheduler/cycle';
import { matchesPolicy, rejectionOf } from '#kubefleet/scheduler/filters';
import { byScore, scoreClusters, type ScoredCluster } from '#kubefleet/scheduler/scores';
import { describeRejection } from '#kubefleet/scheduler/shortage';
import { isCordoned } from '#kubefleet/taints';
import type { Fleet } from '../fleet.js';
import { hasNamespaceFor, namespaceUseOf } from '../namespaces.js';

/** One copy of a placement, which is to be replaced. */
export interface Source {
  readonly fleet: Fleet;
  readonly placement: PlacementFacts;
  readonly snapshot: Snapshot;
  readonly target: Pick<Copy, 'uid' | 'slot'>;
  readonly nowMs: number;
}

/** What the choice among clusters depends on, beyond the fleet's state. */
export interface PickHints {
  /** Whether a drain under way has yet to empty the cluster. */
  readonly isToBeDrained?: (cluster: string) => boolean;
  /** How many replacements have been picked for the cluster whose bindings are not in the fleet yet. */
  readonly pendingOn?: (cluster: string) => number;
}

/** The placement's copies that stay, apart from the one that is to be replaced. */
export function otherCopies({ snapshot, target }: Source): Copy[] {
  return stayingCopies(snapshot).filter(({ uid }) => uid !== target.uid);
}

/** The labels that the replacement must share with its copy, so that it stays in that copy's partition. */
function partitionKeysOf({ snapshot }: Source): string[] {
  return applicableBudgets(snapshot)
    .filter(isEnforced)
    .flatMap(({ rules }) => rules.partitions?.topologyKey ?? []);
}

/** Why unmoor would not use a cluster that the scheduler could pick, completing "it …". */
function whyUnsuitable(source: Source, member: MemberFacts, partitionKeys: readonly string[]): string | undefined {
  const { fleet, placement, snapshot, target } = source;
  // A placement may tolerate the cordon, but the cluster is still about to be taken down.
  if (isCordoned(member)) return 'is cordoned';
  if (!hasNamespaceFor(fleet, placement, member.name))
    return `is not known to have the namespace ${refOf(placement.key).namespace ?? ''}`;
  const key = partitionKeys.find(
    (each) => labelOf(member.labels, each) !== labelOf(snapshot.labelsOf(target.slot), each),
  );
  return key === undefined ? undefined : `is not in the partition of ${target.slot}, by the label ${key}`;
}

/** The scheduler's scores as if the copy were gone. Its own cluster is among them, if it could be picked again. */
export function scoresWithout(source: Source): ScoredCluster[] {
  const { fleet, placement, nowMs } = source;
  return scoreClusters(fleet, placement, holdersOf(fleet, otherCopies(source)), nowMs);
}

/** Every cluster that the replacement may go to, in no order. */
export function suitableClusters(source: Source): ScoredCluster[] {
  const partitionKeys = partitionKeysOf(source);
  return scoresWithout(source).filter(
    ({ member }) => member.name !== source.target.slot && whyUnsuitable(source, member, partitionKeys) === undefined,
  );
}

/**
 * The suitable clusters, best first: one from which the copy need not move again, and to which what lives in its
 * namespace can follow. Then the scheduler's scores decide, and then the load, which the scheduler ignores.
 */
export function rankClusters(source: Source, { isToBeDrained, pendingOn }: PickHints): string[] {
  const { fleet, placement, target } = source;
  const inside = namespaceUseOf(fleet, placement, target).dependents.flatMap((each) => fleet.placementOf(each) ?? []);
  return suitableClusters(source)
    .map((scored) => {
      const { name } = scored.member;
      const stranded = inside.filter((each) => !matchesPolicy(each, scored.member)).length;
      const load = fleet.bindings.count('cluster', name) + (pendingOn?.(name) ?? 0);
      return { name, scored, stranded, load, toBeDrained: Number(isToBeDrained?.(name) ?? false) };
    })
    .sort(
      (a, b) =>
        a.stranded - b.stranded ||
        a.toBeDrained - b.toBeDrained ||
        byScore(a.scored, b.scored) ||
        a.load - b.load ||
        compareText(a.name, b.name),
    )
    .map(({ name }) => name);
}

/** Why the named cluster is not among the suitable ones, as a clause. */
export function whyNotOn(source: Source, cluster: string): string {
  const { fleet, placement, snapshot, nowMs } = source;
  const member = fleet.members.get(cluster);
  if (!member) return `there is no member cluster ${cluster}${didYouMean(cluster, fleet.members.keys())}`;
  if (stayingCopies(snapshot).some(({ slot }) => slot === cluster))
    return `${cluster} already holds a copy of ${placement.key}`;
  const rejection = rejectionOf(fleet, placement, member, nowMs);
  const why = rejection
    ? describeRejection(placement, rejection)
    : whyUnsuitable(source, member, partitionKeysOf(source));
  if (why !== undefined) return `${placement.key} cannot go to ${cluster}, which ${why}`;
  return placement.spreadConstraints && placement.unknownPolicyFields.length === 0
    ? `a copy on ${cluster} would break the spread of ${placement.key}`
    : whyNoCluster(source);
}

/** Why there is no suitable cluster, as a clause with the numbers. */
export function whyNoCluster(source: Source): string {
  const { fleet, placement, target, nowMs } = source;
  const partitionKeys = partitionKeysOf(source);
  const passed = scoresWithout(source).flatMap(({ member }) =>
    member.name === target.slot ? [] : `${member.name} ${whyUnsuitable(source, member, partitionKeys) ?? ''}`,
  );
  if (passed.length > 0) return `no other cluster can take ${placement.key}: ${listOf(passed.sort())}`;
  const staying = otherCopies(source);
  const { whyNoMore } = candidatesFor(fleet, placement, { staying, excluded: new Set([target.slot]), count: 1 }, nowMs);
  return `no other cluster can take ${placement.key}: ${whyNoMore ?? 'its policy cannot be scored'}`;
}
