// Every cluster that the scheduler could pick for a placement's next copy, with the scores by which it would choose.
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import { isFault } from './fault.js';
import { canTake } from './filters.js';
import { memberIndexOf } from './member-index.js';
import { scoresOf } from './preferences.js';
import { rankingOf } from './ranking.js';
import type { SchedulerCache } from './scheduler-cache.js';
import { FORBIDDEN, Spread } from './topology-spread.js';

export interface ScoredCluster {
  readonly member: MemberFacts;
  readonly spreadScore: number;
  readonly affinityScore: number;
}

/** Puts the cluster that the scheduler prefers first. It is 0 for two that it ranks equal. */
export function byScore(a: ScoredCluster, b: ScoredCluster): number {
  return b.spreadScore - a.spreadScore || b.affinityScore - a.affinityScore;
}

/** `holders` are the clusters that hold a copy already. Empty if the policy is faulty, or not fully understood. */
export function scoreClusters(
  fleet: SchedulerCache,
  placement: PlacementFacts,
  holders: ReadonlySet<string>,
  nowMs: number,
): ScoredCluster[] {
  if (placement.unknownPolicyFields.length > 0 || isFault(rankingOf(fleet, placement))) return [];
  const index = memberIndexOf(fleet);
  const members = index.names.map((name) => fleet.members.get(name) as MemberFacts);
  const affinityScores = scoresOf(members, placement.preferences ?? []);
  if (isFault(affinityScores)) return [];
  const spread = new Spread(index, placement.spreadConstraints ?? [], holders);
  return members.flatMap((member, position) => {
    const spreadScore = spread.scoreAt(position);
    if (spreadScore === FORBIDDEN || holders.has(member.name) || !canTake(fleet, placement, member, nowMs)) return [];
    return { member, spreadScore, affinityScore: affinityScores[position] ?? 0 };
  });
}
