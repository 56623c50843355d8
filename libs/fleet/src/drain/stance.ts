// What a drain does about each binding on a cluster.
import type { Keep } from '#api/kinds/drain';
import type { Explanation } from '#api/kinds/eviction';
import { selects } from '#api/selector';
import { listOf } from '#api/words';
import { censusOf, describe } from '#engine/census';
import { isDead, type Copy, type Snapshot } from '#engine/snapshot';
import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import { hasSpare } from '../scheduler.js';
import { CORDON, tolerates } from '../taints.js';

export type Stance =
  /** `later` is a PickAll placement whose turn comes when the others have gone. */
  { readonly is: 'evict' | 'later' | 'leaving' | 'kept' } | { readonly is: 'pinned'; readonly why: string };

export interface Resident {
  readonly binding: BindingFacts;
  readonly stance: Stance;
}

/** The stance that the binding has whatever else is on the cluster. */
export function ownStance(fleet: Fleet, binding: BindingFacts, keep: Keep = {}): Stance {
  const placement = fleet.placements.get(binding.placement ?? '');
  if (binding.leaving) return { is: 'leaving' };
  if (!placement) return { is: 'evict' };
  const { key, policy, labels, clusterNames, tolerations } = placement;
  if (keep.pickAll && policy === 'PickAll') return { is: 'kept' };
  if (keep.placementSelector && selects(keep.placementSelector, labels)) return { is: 'kept' };
  if (clusterNames?.includes(binding.slot)) {
    return {
      is: 'pinned',
      why: `${key} names ${binding.slot} in its PickFixed policy and would come straight back; take the name out`,
    };
  }
  if (policy !== 'PickFixed' && binding.wanted && tolerates(tolerations, CORDON)) {
    return {
      is: 'pinned',
      why: `${key} tolerates the cordon taint and would come straight back; narrow its tolerations`,
    };
  }
  return { is: 'evict' };
}

export function isPickAll(fleet: Fleet, binding: BindingFacts): boolean {
  return fleet.placements.get(binding.placement ?? '')?.policy === 'PickAll';
}

/** PickAll placements often carry the namespaces that the others live in, so they go last, and stay if another does. */
export function residentsOf(fleet: Fleet, cluster: string, keep: Keep | undefined, nowMs: number): Resident[] {
  const residents = fleet.bindings
    .by('cluster', cluster)
    .map((binding) => ({ binding, stance: ownStance(fleet, binding, keep) }));
  const others = residents.filter(({ binding }) => !isPickAll(fleet, binding));
  const staying = others.filter(({ stance }) => stance.is === 'pinned' || stance.is === 'kept');
  // Nothing finishes leaving a dead member.
  const dead = isDead(fleet.healthOf(cluster, nowMs));
  const going = others.some(({ stance }) => stance.is === 'evict' || (stance.is === 'leaving' && !dead));
  const names = listOf(staying.map(({ binding }) => binding.placement ?? binding.name).sort());

  return residents.map(({ binding, stance }): Resident => {
    if (stance.is !== 'evict' || !isPickAll(fleet, binding)) return { binding, stance };
    if (staying.length === 0) return { binding, stance: going ? { is: 'later' } : stance };
    const why = `${binding.placement ?? ''} is PickAll and may hold the namespace of ${names}, staying on ${cluster}; move that first`;
    return { binding, stance: { is: 'pinned', why } };
  });
}

/** A drain never takes a PickN placement's last available copy when it has nowhere else to go. */
export function lacksSpare(fleet: Fleet, snapshot: Snapshot, target: Copy, nowMs: number): Explanation | undefined {
  const placement = fleet.placements.get(snapshot.name);
  const census = censusOf(snapshot, nowMs);
  const isLast = census.up.size === 1 && census.up.has(target.slot);
  if (placement?.policy !== 'PickN' || !placement.expected || !isLast) return undefined;
  if (hasSpare(fleet, placement, nowMs)) return undefined;
  const wayOut = 'add or uncordon a cluster that suits it';
  return {
    code: 'NoSpareCluster',
    message: `${describe(census)}, ${target.slot} holds the last, and no other cluster can take it; ${wayOut}`,
  };
}
