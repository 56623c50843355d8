// Puts a rebalance's moves into waves, so that those that do not depend on each other can run together.
import { refOf } from '#api/object';
import type { PlannedMove } from '#api/rebalance-plan';
import type { Fleet } from '../fleet.js';

export type Move = Omit<PlannedMove, 'wave'>;

/**
 * Each move was planned on the result of the earlier ones. It must follow those of its own placement, and a carrier and
 * the placements inside its namespace must keep their order too.
 */
export function inWaves(fleet: Fleet, moves: readonly Move[]): PlannedMove[] {
  const lastWaves = new Map<string, number>();
  const planned = moves.map((move): PlannedMove => {
    const { placement } = move;
    const { carries } = fleet.placements.get(placement) ?? {};
    const { namespace } = refOf(placement);
    const carried = carries?.mayCarryOthers
      ? fleet.placements.groups('namespace')
      : (carries?.names ?? []).filter((name) => fleet.placements.has('namespace', name));
    const asCarrier = carried.map((name) => `carrier of ${name}`);
    const [follows, precedes] =
      namespace === undefined
        ? [[...asCarrier, ...carried.map((name) => `inside ${name}`)], asCarrier]
        : [[`carrier of ${namespace}`], [`inside ${namespace}`]];
    const wave = 1 + Math.max(...[placement, ...follows].map((group) => lastWaves.get(group) ?? 0));
    for (const group of [placement, ...precedes]) lastWaves.set(group, Math.max(wave, lastWaves.get(group) ?? 0));
    return { ...move, wave };
  });
  return planned.sort((a, b) => a.wave - b.wave);
}
