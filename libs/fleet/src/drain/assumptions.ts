import type { DrainSpec } from '#api/kinds/drain';
import { listOf } from '#api/words';
import { titleOf } from '#engine/budgets';
import type { Fleet } from '../fleet.js';

/** What a plan takes for granted. The general ones, then those that only some fleets need. */
export function assumptionsOf(fleet: Fleet, spec: DrainSpec, clusters: readonly string[]): string[] {
  const keys = new Set(
    clusters.flatMap((name) => fleet.bindings.by('cluster', name)).map(({ placement = '' }) => placement),
  );
  const placements = [...keys].sort().flatMap((key) => fleet.placements.get(key) ?? []);
  const gates = new Set(
    placements.flatMap((placement) =>
      fleet
        .budgetsOf(placement)
        .filter(({ rules }) => rules.healthGate)
        .map(titleOf),
    ),
  );
  const unread = placements
    .filter(({ terms, spreads }) => spreads || terms?.some(({ propertySelector }) => propertySelector))
    .map(({ key }) => key);
  return [
    'The scheduler replaces each PickN copy on a healthy, untainted cluster that its affinity allows, in the zone with fewest copies.',
    'Replacements become available, and live members finish cleaning up, in no time.',
    'Nothing else changes: what is down stays down, and no one else evicts or cordons.',
    ...(spec.holdUntilUncordoned ? ['Each drained cluster is uncordoned, and is then as healthy as it is now.'] : []),
    ...(gates.size > 0 ? [`The health gate is open whenever it is asked, for ${listOf([...gates])}.`] : []),
    ...(unread.length > 0
      ? [`Property selectors and topology spread constraints rule out no cluster, for ${listOf(unread)}.`]
      : []),
  ];
}
