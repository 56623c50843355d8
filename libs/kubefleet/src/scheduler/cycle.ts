// What KubeFleet's scheduler does for one placement: filter the clusters, score them, and take the best.
// unmoor only predicts this. It never schedules a real fleet itself.
import type { BindingFacts } from '../binding.js';
import type { PlacementFacts } from '../placement.js';
import { CORDON, tolerates } from '../taints.js';
import { isFault, type Fault } from './fault.js';
import { canTake } from './filters.js';
import { memberIndexOf } from './member-index.js';
import { rankingOf, withoutCordoned } from './ranking.js';
import type { SchedulerCache } from './scheduler-cache.js';
import { FORBIDDEN, Spread } from './topology-spread.js';

export type Holding = Pick<BindingFacts, 'slot' | 'wanted' | 'leaving'>;

export interface ScheduleRequest {
  /** The clusters that hold a copy already. */
  readonly holders: ReadonlySet<string>;
  /** These clusters are never picked, but still count as topology domains, as a cordoned cluster does. */
  readonly excluded?: ReadonlySet<string>;
  readonly count: number;
}

/** The scheduler counts no binding that is being deleted, is Unscheduled, or whose member is leaving or gone. */
export function holdersOf(fleet: SchedulerCache, bindings: readonly Holding[]): Set<string> {
  const holders = new Set<string>();
  for (const { slot, wanted, leaving } of bindings)
    if (wanted && !leaving && fleet.members.get(slot)?.deleting === false) holders.add(slot);
  return holders;
}

/** Up to `count` clusters, in the order in which the scheduler would pick them. */
export function schedule(
  fleet: SchedulerCache,
  placement: PlacementFacts,
  request: ScheduleRequest,
  nowMs: number,
): string[] | Fault {
  const { holders, excluded, count } = request;
  const { policy, clusterNames = [], malformedPolicyField } = placement;
  if (malformedPolicyField) return { fault: `${malformedPolicyField} is missing or malformed` };
  const fits = (name: string): boolean => {
    if (holders.has(name) || excluded?.has(name)) return false;
    const member = fleet.members.get(name);
    return member !== undefined && canTake(fleet, placement, member, nowMs);
  };
  if (policy === 'PickFixed') return clusterNames.filter(fits).slice(0, count);

  const ranked = rankingOf(fleet, placement);
  if (isFault(ranked)) return ranked;
  const ranking = tolerates(placement.tolerations, CORDON) ? ranked : withoutCordoned(fleet, ranked);
  if (placement.spreadConstraints) return pickOneByOne(fleet, placement, request, ranking, fits);
  const index = memberIndexOf(fleet);
  const picks: string[] = [];
  for (const position of ranking) {
    if (picks.length >= count) break;
    const name = index.nameAt(position);
    if (fits(name)) picks.push(name);
  }
  return picks;
}

/** With spread constraints the scheduler picks one cluster at a time, and their score outranks every preference. */
function pickOneByOne(
  fleet: SchedulerCache,
  { spreadConstraints = [] }: PlacementFacts,
  request: ScheduleRequest,
  ranking: readonly number[],
  fits: (name: string) => boolean,
): string[] {
  const index = memberIndexOf(fleet);
  const holders = new Set(request.holders);
  const picks: string[] = [];
  while (picks.length < request.count) {
    const spread = new Spread(index, spreadConstraints, holders);
    let best: string | undefined;
    let bestScore = FORBIDDEN;
    for (const position of ranking) {
      const score = spread.scoreAt(position);
      if (score <= bestScore) continue;
      const name = index.nameAt(position);
      if (holders.has(name) || !fits(name)) continue;
      [best, bestScore] = [name, score];
      if (score === spread.highestPossible) break;
    }
    if (best === undefined) break;
    picks.push(best);
    holders.add(best);
  }
  return picks;
}
