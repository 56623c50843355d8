// The order in which the scheduler would try the clusters for a placement, by affinity and by name.
import type { Labels } from '#api/object';
import type { Fleet } from '../fleet.js';
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import { affinityOf } from './affinity.js';
import { isFault, type Fault } from './fault.js';
import { memberIndexOf, type MemberIndex } from './member-index.js';
import { scoresOf } from './preferences.js';

/** Positions in the member index, best first. It may include clusters that fail a filter. */
type Ranking = readonly number[] | Fault;

/** A plan asks about the same affinities again and again, so rankings are kept until a member's properties change. */
interface Cache {
  readonly properties: readonly (Labels | undefined)[];
  readonly rankings: Map<string, Ranking>;
}

const MAX_CACHED_RANKINGS = 500;
const caches = new WeakMap<MemberIndex, Cache>();

export function rankingOf(fleet: Fleet, placement: PlacementFacts): Ranking {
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

function cacheOf(fleet: Fleet, index: MemberIndex): Cache {
  let cache = caches.get(index);
  if (!cache || !isCurrent(fleet, cache)) {
    cache = { properties: [...fleet.members.values()].map(({ properties }) => properties), rankings: new Map() };
    caches.set(index, cache);
  }
  return cache;
}

function isCurrent(fleet: Fleet, { properties }: Cache): boolean {
  let row = 0;
  for (const member of fleet.members.values()) if (member.properties !== properties[row++]) return false;
  return true;
}

function rank(fleet: Fleet, index: MemberIndex, { terms, preferences = [] }: PlacementFacts): Ranking {
  const members = index.names.map((name) => fleet.members.get(name) as MemberFacts);
  // Affinity is the first filter, so a fault on any member stops the cycle, even on one that could not be picked.
  const matches = members.map(affinityOf(terms).match);
  const scores = matches.find(isFault) ?? scoresOf(members, preferences);
  if (isFault(scores)) return scores;
  // The sort is stable, so clusters that tie stay in the order of the index.
  return index.positions
    .filter((position) => matches[position] === 'Met')
    .sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
}
