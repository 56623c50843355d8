// What a drain says about the copies that it would evict, and may not.
import type { BlockerCode, Phase } from '#api/codes';
import type { Blocker } from '#api/kinds/drain';
import type { ClusterEviction, Explanation } from '#api/kinds/eviction';
import { placementKeyOf } from '#api/object';
import { compareText, listOf } from '#api/words';
import { currentSnapshot } from '../assess.js';
import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import { namespaceUseOf, wouldLackNamespace } from '../namespaces.js';
import { namespaceInUse } from '../obstacles.js';
import { suits } from '../scheduler/filters.js';
import { pickClusters } from '../scheduler/picks.js';
import { isCordoned } from '../taints.js';
import { prospectOf } from './last-copy.js';
import type { Situation } from './situation.js';
import type { Resident } from './stance.js';

/** What no forecast can see, since it takes a probe, a read or a write to find. */
export const UNFORESEEABLE: readonly BlockerCode[] = ['HealthGateClosed', 'WriteRefused', 'ViewStale'];

export function pinBlocker({ binding, stance }: Resident): Blocker[] {
  if (stance.is !== 'pinned') return [];
  const message = `${stance.why}, or let it stay with keep.pinned (--keep-pinned)`;
  return [{ cluster: binding.slot, placement: binding.placement, code: stance.code, message }];
}

/** A binding that names no placement cannot be named by an eviction either. */
export function orphanBlocker({ name, slot }: BindingFacts): Blocker {
  return {
    cluster: slot,
    code: 'PlacementNotFound',
    message: `binding ${name} names no placement; delete it yourself`,
  };
}

function isRefusal(phase: Phase | undefined): boolean {
  return phase === 'Waiting' || phase === 'Blocked' || phase === 'Invalid';
}

/** Why an eviction of the binding would be refused now, if it would. */
export function foreseeRefusal(
  { fleet, spec, nowMs }: Situation,
  { placement = '', slot }: BindingFacts,
): Explanation | undefined {
  const verdict = prospectOf(fleet, currentSnapshot(fleet, placement, nowMs), { slot, force: spec.force }, nowMs);
  return isRefusal(verdict.phase) ? verdict.explanation : undefined;
}

/** One for each of the `evictable` that is refused. `evictions` are the drain's own on their cluster. */
export function refusalsOf(
  situation: Situation,
  evictable: readonly Resident[],
  evictions: readonly ClusterEviction[],
): Blocker[] {
  const told = new Map<string, Pick<Blocker, 'code' | 'message'>>();
  for (const { spec: asked, status } of evictions) {
    if (status?.trouble) told.set(placementKeyOf(asked), { code: 'WriteRefused', message: status.trouble });
    const refused =
      status && (isRefusal(status.phase) || (status.phase === 'Pending' && status.code !== 'AlreadyReserved'));
    if (refused && (status.phase === 'Waiting' || !told.has(placementKeyOf(asked))))
      told.set(placementKeyOf(asked), status);
  }
  // Bindings past the limit have no eviction to speak for them. That matters only once nothing else is moving.
  const stalled =
    told.size > 0 && evictions.every(({ status }) => isRefusal(status?.phase) || status?.phase === 'Evicted');
  return evictable
    .flatMap(({ binding }): Blocker[] => {
      const { placement, slot: cluster } = binding;
      if (placement === undefined) return [orphanBlocker(binding)];
      const refusal = told.get(placement) ?? (stalled ? foreseeRefusal(situation, binding) : undefined);
      return refusal ? [{ cluster, placement, code: refusal.code, message: refusal.message }] : [];
    })
    .sort((a, b) => compareText(a.placement ?? '', b.placement ?? ''));
}

/** Whether the namespaced copy is refused for want of a cluster that has its namespace. */
function waitsForNamespace(
  fleet: Fleet,
  { placement: key = '' }: BindingFacts,
  { code }: Blocker,
  nowMs: number,
): boolean {
  const placement = fleet.placements.get(key);
  if (!placement || placement.external) return false;
  const lacks = (cluster: string): boolean => wouldLackNamespace(fleet, placement, cluster);
  const copies = fleet.bindings.by('placement', key).filter(({ leaving }) => !leaving);
  if (code === 'BudgetExhausted' && copies.length >= (placement.expected ?? Infinity))
    return copies.some(({ slot }) => lacks(slot));
  if (code !== 'NoSpareCluster' && (code !== 'BudgetExhausted' || pickClusters(fleet, placement, nowMs).length > 0))
    return false;
  return [...fleet.members.values()].some(
    (member) => !isCordoned(member) && suits(placement, member) && lacks(member.name),
  );
}

/**
 * The `refused`, with what concerns the carriers among the `residents` put right. A carrier is in nobody's way while
 * the copies inside it are leaving. If one of those is refused it is, and the two may be waiting for each other.
 */
export function withCarriers(
  { fleet, spec, nowMs }: Situation,
  residents: readonly Resident[],
  refused: readonly Blocker[],
): Blocker[] {
  const others = refused.filter(({ code }) => code !== 'NamespaceInUse');
  if (spec.force || others.length === 0) return others;
  const byPlacement = new Map(others.map((blocker) => [blocker.placement, blocker]));
  const carriers = residents.flatMap(({ binding, stance }): Blocker[] => {
    const placement = fleet.placements.get(binding.placement ?? '');
    if (!placement || byPlacement.has(placement.key) || (stance.is !== 'evict' && stance.is !== 'later')) return [];
    const held = namespaceUseOf(fleet, placement, binding).dependents.flatMap((inner) => {
      const blocker = byPlacement.get(inner.placement);
      return blocker ? [{ inner, blocker }] : [];
    });
    const obstacle = held.length > 0 && namespaceInUse(fleet, placement, binding);
    if (!obstacle) return [];
    const about = { cluster: binding.slot, placement: placement.key, code: obstacle.code };
    const stuck = held.filter(
      ({ inner, blocker }) => placement.policy === 'PickN' && waitsForNamespace(fleet, inner, blocker, nowMs),
    );
    if (stuck.length === 0) return [{ ...about, message: obstacle.message }];
    const inside = listOf(stuck.map(({ inner }) => inner.placement ?? inner.name).sort());
    const message = `${placement.key} and ${inside} wait for each other: ${placement.key} carries the namespace, so it cannot leave ${binding.slot} first, and what is inside needs that namespace on another cluster; raise the numberOfClusters of ${placement.key}, or make it PickAll`;
    return [{ ...about, message }];
  });
  return [...others, ...carriers];
}
