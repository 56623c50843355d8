// The order in which the scheduler would try the clusters for a placement, by affinity and by name.
import type { Labels } from '#api/object';
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import { isCordoned } from '../taints.js';
import { affinityOf } from './affinity.js';
import { isFault, type Fault } from './fault.js';
import { memberIndexOf, type MemberIndex } from './member-index.js';
import { scoresOf } from './preferences.js';
import type { SchedulerCache } from './scheduler-cache.js';

/** Positions in the member index, best first. It may include clusters that fail a filter. */
type Ranking = readonly number[] | Fault;

/** A plan asks about the same affinities again and again, so rankings are kept until a member's properties change. */
interface RankingCache {
  readonly properties: readonly (Labels | undefined)[];
  readonly rankings: Map<string, Ranking>;
}

const MAX_CACHED_RANKINGS = 500;
const caches = new WeakMap<MemberIndex, RankingCache>();

export function rankingOf(fleet: SchedulerCache, placement: PlacementFacts): Ranking {
  const index = memberIndexOf(fleet);
  const { terms, preferences } = placement;
  if (!preferences && !affinityOf(terms).mayFault) return index.positions;

  const { rankings } = cacheOf(fleet, index);
  const key = JSON.stringify([terms, preferences]);
  let ranking = rankings.get(key);
  if (!ranking) {
    if (rankings.size >= MAX_CACHED_RANKINGS) rankings.clear();
    rankings.set(key, (ranking = rank(fleet, index, placement)));
  }
  return ranking;
}

const uncordoned = new WeakMap<readonly number[], { revision: number; positions: readonly number[] }>();

/** Late in a large drain most clusters are cordoned, and a plan would otherwise pass over them all for each copy. */
export function withoutCordoned(fleet: SchedulerCache, ranking: readonly number[]): readonly number[] {
  const { revision } = fleet.members;
  const cached = uncordoned.get(ranking);
  if (cached?.revision === revision) return cached.positions;
  const index = memberIndexOf(fleet);
  const positions = ranking.filter((position) => !isCordoned(fleet.members.get(index.nameAt(position))));
  uncordoned.set(ranking, { revision, positions });
  return positions;
}

function cacheOf(fleet: SchedulerCache, index: MemberIndex): RankingCache {
  let cache = caches.get(index);
  if (!cache || !isCurrent(fleet, cache)) {
    cache = { properties: [...fleet.members.values()].map(({ properties }) => properties), rankings: new Map() };
    caches.set(index, cache);
  }
  return cache;
}

function isCurrent(fleet: SchedulerCache, { properties }: RankingCache): boolean {
  let row = 0;
  for (const member of fleet.members.values()) if (member.properties !== properties[row++]) return false;
  return true;
}

function rank(fleet: SchedulerCache, index: MemberIndex, { terms, preferences = [] }: PlacementFacts): Ranking {
  const members = index.names.map((name) => fleet.members.get(name) as MemberFacts);
  // Affinity is the first filter, so a fault on any member stops the cycle, even on one that could not be picked.
  const matches = members.map(affinityOf(terms).match);
  const fault = matches.find(isFault);
  if (fault) return fault;
  const scores = scoresOf(members, preferences);
  if (isFault(scores)) return scores;
  // The sort is stable, so clusters that tie stay in the order of the index.
  return index.positions
    .filter((position) => matches[position] === 'Met')
    .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
}
