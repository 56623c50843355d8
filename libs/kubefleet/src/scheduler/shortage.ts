// Says why the scheduler finds no more clusters, for whoever is on call.
import { refOf } from '#api/object';
import { clip } from '#api/words';
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import type { ScheduleRequest } from './cycle.js';
import { rejectionOf, type Rejection } from './filters.js';
import { memberIndexOf } from './member-index.js';
import type { SchedulerCache } from './scheduler-cache.js';
import { Spread } from './topology-spread.js';

type Reason = Rejection | 'Picked' | 'Holding' | 'Excluded' | 'Skewed';

/** The singular and plural wording of each reason. A message lists its reasons in this order. */
function wordsFor(namespace: string, topologyKeys: string): Record<Reason, [string, string]> {
  const be = (what: string): [string, string] => [`is ${what}`, `are ${what}`];
  const doNot = (what: string): [string, string] => [`does not ${what}`, `do not ${what}`];
  const either = (what: string): [string, string] => [what, what];
  return {
    Picked: either('can take a copy'),
    Holding: ['already holds a copy', 'already hold a copy'],
    Cordoned: be('cordoned'),
    Excluded: be('excluded'),
    Tainted: ['has a taint that it does not tolerate', 'have a taint that it does not tolerate'],
    Silent: be('silent'),
    Unhealthy: be('unhealthy'),
    Leaving: be('leaving the fleet'),
    Gone: be('gone'),
    NotNamed: be('not named by its policy'),
    WrongLabels: doNot('meet its label selector'),
    WrongProperties: doNot('meet its property selector'),
    NoNamespace: doNot(`have the namespace ${namespace}`),
    Skewed: either(`would break its spread over ${topologyKeys}`),
  };
}

/** Why one cluster fails a filter, completing "it …". */
export function describeRejection({ key }: PlacementFacts, rejection: Rejection): string {
  return wordsFor(refOf(key).namespace ?? '', '')[rejection][0];
}

/** Each cluster is counted once, under the first filter that it fails. */
export function explainShortage(
  fleet: SchedulerCache,
  placement: PlacementFacts,
  { holders, excluded }: ScheduleRequest,
  picks: readonly string[],
  nowMs: number,
): string {
  const index = memberIndexOf(fleet);
  const picked = new Set(picks);
  const spread = new Spread(index, placement.spreadConstraints ?? [], new Set([...holders, ...picks]));
  const topologyKeys = new Set<string>();
  const reasonOf = (member: MemberFacts): Reason => {
    const { name } = member;
    if (picked.has(name)) return 'Picked';
    if (holders.has(name)) return 'Holding';
    const rejection = rejectionOf(fleet, placement, member, nowMs);
    if (rejection) return rejection;
    const topologyKey = spread.forbiddingKeyAt(index.positionOf(name));
    if (excluded?.has(name) || topologyKey === undefined) return 'Excluded';
    topologyKeys.add(clip(topologyKey, 120));
    return 'Skewed';
  };

  // An excluded cluster that has a copy now is the one being evicted from, so the message does not count it.
  const present = new Set(fleet.bindings.by('placement', placement.key).map(({ slot }) => slot));
  const isSource = (name: string): boolean => present.has(name) && !holders.has(name) && excluded?.has(name) === true;
  const others = [...fleet.members.values()].filter(({ name }) => !isSource(name));
  const cluster = excluded?.size ? 'other cluster' : 'cluster';
  if (others.length === 0) return `there is no ${cluster}`;
  const counts = new Map<string, number>();
  for (const reason of others.map(reasonOf)) counts.set(reason, (counts.get(reason) ?? 0) + 1);

  const words = wordsFor(refOf(placement.key).namespace ?? '', [...topologyKeys].sort().join(' or '));
  const clauses = Object.entries(words).flatMap(([reason, [one, many]]) => {
    const count = counts.get(reason);
    if (count === undefined) return [];
    return others.length === 1 ? `the only ${cluster} ${one}` : `${count} ${count === 1 ? one : many}`;
  });
  // listOf would cut the list short, and the numbers must add up.
  const listed = [clauses.slice(0, -1).join(', '), clauses.at(-1)].filter(Boolean).join(' and ');
  return others.length === 1 ? listed : `of ${others.length} ${cluster}s, ${listed}`;
}
