// What unmoor assumes of the fleet's scheduler. It never schedules a real fleet itself.
import { labelOf } from '#api/object';
import { selects } from '#api/selector';
import { compareText } from '#api/words';
import type { Fleet } from './fleet.js';
import type { MemberFacts } from './member.js';
import type { PlacementFacts } from './placement.js';
import { tolerates } from './taints.js';

export const ZONE_LABEL = 'topology.kubernetes.io/zone';

/** A term's property selector is taken to hold, since cluster properties are not read. */
export function suits({ terms, policy, clusterNames }: PlacementFacts, { name, labels }: MemberFacts): boolean {
  if (policy === 'PickFixed') return clusterNames?.includes(name) ?? false;
  return !terms?.length || terms.some(({ labelSelector = {} }) => selects(labelSelector, labels));
}

/** Whether the scheduler could put a copy there now. */
export function canTake(fleet: Fleet, placement: PlacementFacts, member: MemberFacts, nowMs: number): boolean {
  const admitted =
    placement.policy === 'PickFixed' || member.taints.every((taint) => tolerates(placement.tolerations, taint));
  return admitted && suits(placement, member) && fleet.healthOf(member.name, nowMs) === 'Healthy';
}

/** Clusters that could take one more copy. */
export function sparesFor(fleet: Fleet, placement: PlacementFacts, nowMs: number): MemberFacts[] {
  const bindings = fleet.bindings.by('placement', placement.key);
  const taken = new Set(bindings.filter(({ leaving }) => !leaving).map(({ slot }) => slot));
  return [...fleet.members.values()].filter(
    (member) => !taken.has(member.name) && canTake(fleet, placement, member, nowMs),
  );
}

/** Where the copies that a placement lacks would go: to the zones that hold fewest of it, spread by name. */
export function pickClusters(fleet: Fleet, placement: PlacementFacts, nowMs: number): string[] {
  const held = fleet.bindings.by('placement', placement.key).filter(({ leaving, wanted }) => wanted && !leaving);
  const lacking = (placement.expected ?? Infinity) - held.length;
  if (placement.deleting || lacking <= 0) return [];
  const spares = sparesFor(fleet, placement, nowMs).map(({ name }) => name);
  if (spares.length <= lacking) return spares.sort();

  const zoneOf = (cluster: string): string | undefined => labelOf(fleet.members.get(cluster)?.labels, ZONE_LABEL);
  const load = new Map<string | undefined, number>();
  const add = (zone: string | undefined): unknown => load.set(zone, (load.get(zone) ?? 0) + 1);
  for (const { slot } of held) add(zoneOf(slot));

  const left = new Set(spares.map((name) => ({ name, zone: zoneOf(name), lot: lotOf(`${placement.key} ${name}`) })));
  return Array.from({ length: lacking }, () => {
    const best = [...left].reduce((a, b) =>
      ((load.get(a.zone) ?? 0) - (load.get(b.zone) ?? 0) || a.lot - b.lot || compareText(a.name, b.name)) <= 0 ? a : b,
    );
    left.delete(best);
    add(best.zone);
    return best.name;
  });
}

/** FNV-1a: the same fleet always gets the same picks. */
function lotOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}
