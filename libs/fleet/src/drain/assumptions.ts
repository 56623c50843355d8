import type { DrainSpec } from '#api/kinds/drain';
import { listOf } from '#api/words';
import { titleOf } from '#engine/budgets';
import type { Fleet } from '../fleet.js';
import { outageOf } from '../outages.js';
import type { PlacementFacts } from '../placement.js';
import { isCordoned } from '../taints.js';

/** What a plan takes for granted. The general ones, then those that only some fleets need. */
export function assumptionsOf(fleet: Fleet, spec: DrainSpec, clusters: readonly string[], nowMs: number): string[] {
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
  const named = (test: (placement: PlacementFacts) => boolean): string =>
    listOf(placements.filter(test).map(({ key }) => key));
  const external = named((placement) => placement.external);
  const unknown = named(({ unknownPolicyFields }) => unknownPolicyFields.length > 0);
  const silent = listOf(clusters.filter((name) => fleet.healthOf(name, nowMs) === 'Silent'));
  const returning = listOf(
    [...fleet.members.values()]
      .filter((member) => !isCordoned(member) && outageOf(fleet, member.name))
      .map(({ name }) => name)
      .sort(),
  );
  return [
    "KubeFleet's scheduler replaces each PickN copy by its default rules, on the clusters' present labels and properties.",
    'Replacements become available, and live members finish cleaning up, in no time.',
    'Nothing else changes: what is down stays down, and no one else evicts or cordons.',
    ...(spec.holdUntilUncordoned ? ['Each drained cluster is uncordoned, and is then as healthy as it is now.'] : []),
    ...(returning
      ? [
          `What is uncordoned and not yet back in service comes back at once: ${returning}. Until it does, member budgets count it as out.`,
        ]
      : []),
    ...(gates.size > 0 ? [`The health gate is open whenever it is asked, for ${listOf([...gates])}.`] : []),
    ...(external
      ? [`Nobody starts a staged update run, so no new copy is delivered for ${external}, whose strategy is External.`]
      : []),
    ...(unknown ? [`Not checked: the policy fields of ${unknown} that unmoor does not know.`] : []),
    ...(silent && fleet.mode === 'kubernetes'
      ? [
          `A silent member is dead unless most are silent: ${silent}. A drain first watches it miss two more heartbeats.`,
        ]
      : []),
  ];
}
