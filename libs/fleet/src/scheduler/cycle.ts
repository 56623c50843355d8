// What KubeFleet's scheduler does for one placement: filter the clusters, score them, and take the best.
// unmoor only predicts this. It never schedules a real fleet itself.
import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import { affinityOf } from './affinity.js';
import { isFault, type Fault } from './fault.js';
import { canTake } from './filters.js';
import { memberIndexOf } from './member-index.js';
import { byPreference } from './preferences.js';
import { FORBIDDEN, Spread } from './spread.js';

export interface Request {
  /** The clusters that hold a copy already. */
  readonly holders: ReadonlySet<string>;
  /** These take no copy, but still count as domains of a spread, as a cordoned cluster does. */
  readonly excluded?: ReadonlySet<string>;
  readonly count: number;
}

/** The scheduler counts no binding that is being deleted, is Unscheduled, or whose member is leaving or gone. */
export function holdersOf(fleet: Fleet, bindings: readonly BindingFacts[]): Set<string> {
  const holders = new Set<string>();
  for (const { slot, wanted, leaving } of bindings)
    if (wanted && !leaving && fleet.members.get(slot)?.deleting === false) holders.add(slot);
  return holders;
}

/** Up to `count` clusters, in the order in which the scheduler would pick them. */
export function schedule(fleet: Fleet, placement: PlacementFacts, request: Request, nowMs: number): string[] | Fault {
  const { holders, excluded, count } = request;
  const names = rank(fleet, placement);
  if (isFault(names)) return names;
  const fits = (name: string): boolean => {
    if (holders.has(name) || excluded?.has(name)) return false;
    const member = fleet.members.get(name);
    return member !== undefined && canTake(fleet, placement, member, nowMs);
  };
  if (placement.spreadConstraints) return pickOneByOne(fleet, placement, request, names, fits);

  const picks: string[] = [];
  for (const name of names) {
    if (picks.length >= count) break;
    if (fits(name)) picks.push(name);
  }
  return picks;
}

/** The clusters from best to worst, leaving spread aside. The usual policy costs nothing here. */
function rank(fleet: Fleet, placement: PlacementFacts): readonly string[] | Fault {
  const { policy, clusterNames = [], terms, preferences, malformedPolicyField } = placement;
  if (malformedPolicyField) return { fault: `${malformedPolicyField} is missing or malformed` };
  if (policy === 'PickFixed') return clusterNames;

  const { match, mayFault } = affinityOf(terms);
  // Affinity is the first filter, so a fault on any member stops the cycle, even on one that could not be picked.
  if (mayFault) {
    for (const member of fleet.members.values()) {
      const result = match(member);
      if (isFault(result)) return result;
    }
  }
  const { names } = memberIndexOf(fleet);
  if (!preferences) return names;
  const members = names.map((name) => fleet.members.get(name)).filter((each): each is MemberFacts => !!each);
  const ranked = byPreference(members, preferences);
  return isFault(ranked) ? ranked : ranked.map(({ name }) => name);
}

/** With spread constraints the scheduler picks one cluster at a time, and their score outranks every preference. */
function pickOneByOne(
  fleet: Fleet,
  { spreadConstraints = [] }: PlacementFacts,
  request: Request,
  names: readonly string[],
  fits: (name: string) => boolean,
): string[] {
  const index = memberIndexOf(fleet);
  const positions = names === index.names ? undefined : names.map((name) => index.positionOf(name));
  const holders = new Set(request.holders);
  const picks: string[] = [];
  while (picks.length < request.count) {
    const spread = new Spread(index, spreadConstraints, holders);
    let best: string | undefined;
    let bestScore = FORBIDDEN;
    names.forEach((name, place) => {
      const score = spread.scoreAt(positions?.[place] ?? place);
      if (score > bestScore && !holders.has(name) && fits(name)) [best, bestScore] = [name, score];
    });
    if (best === undefined) break;
    picks.push(best);
    holders.add(best);
  }
  return picks;
}
