import type { Fleet } from '../fleet.js';
import { zoneOf } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import { canTake } from './filters.js';

/** The clusters of one zone that could take one more copy. Each placement starts elsewhere, which spreads the load. */
function* sparesIn(
  fleet: Fleet,
  placement: PlacementFacts,
  names: readonly string[],
  nowMs: number,
): Generator<string, undefined> {
  const bindings = fleet.bindings.by('placement', placement.key);
  const taken = new Set(bindings.filter(({ leaving }) => !leaving).map(({ slot }) => slot));
  const start = lotOf(placement.key);
  for (let i = 0; i < names.length; i++) {
    const member = fleet.members.get(names[(start + i) % names.length] ?? '');
    if (member && !taken.has(member.name) && canTake(fleet, placement, member, nowMs)) yield member.name;
  }
}

export function hasSpare(fleet: Fleet, placement: PlacementFacts, nowMs: number): boolean {
  return [...fleet.membersByZone().values()].some((names) => !sparesIn(fleet, placement, names, nowMs).next().done);
}

/** Where the copies that a placement lacks would go: each to the zone that holds fewest of it. */
export function pickClusters(fleet: Fleet, placement: PlacementFacts, nowMs: number): string[] {
  const held = fleet.bindings.by('placement', placement.key).filter(({ leaving, wanted }) => wanted && !leaving);
  const lacking = (placement.policy === 'PickN' ? (placement.expected ?? 0) : Infinity) - held.length;
  if (placement.deleting || lacking <= 0) return [];
  const zones = [...fleet.membersByZone()].map(([zone, names]) => ({
    load: held.filter(({ slot }) => zoneOf(fleet.members.get(slot)) === zone).length,
    lot: lotOf(`${zone} ${placement.key}`),
    spares: sparesIn(fleet, placement, names, nowMs),
  }));

  const picks: string[] = [];
  while (picks.length < lacking) {
    const [emptiest] = zones.sort((a, b) => a.load - b.load || a.lot - b.lot);
    if (!emptiest) break;
    const { value: name } = emptiest.spares.next();
    if (name === undefined) zones.shift();
    else picks.push(name);
    emptiest.load++;
  }
  return picks;
}

/** FNV-1a: the same fleet always gets the same picks. */
function lotOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 0;
}
