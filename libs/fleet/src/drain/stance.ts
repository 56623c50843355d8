// What a drain does about each binding on a cluster.
import type { Keep } from '#api/kinds/drain';
import { selects } from '#api/selector';
import { listOf } from '#api/words';
import { isOutOfContact } from '#engine/snapshot';
import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import { namespaceUseOf } from '../namespaces.js';
import { describeCarrier } from '../obstacles.js';
import { CORDON, tolerates } from '../taints.js';

export type Stance =
  /** `later` is a PickAll placement whose turn comes when the others have gone. */
  | { readonly is: 'evict' | 'later' | 'leaving' | 'kept' }
  | { readonly is: 'pinned'; readonly code: 'Pinned' | 'NamespaceInUse'; readonly why: string };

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
      code: 'Pinned',
      why: `${key} names ${binding.slot} in its PickFixed policy and would come straight back; take the name out`,
    };
  }
  if (policy !== 'PickFixed' && binding.wanted && tolerates(tolerations, CORDON)) {
    return {
      is: 'pinned',
      code: 'Pinned',
      // KubeFleet lets a toleration be neither changed nor removed.
      why: `${key} tolerates the cordon taint and would come straight back; rule ${binding.slot} out in its affinity`,
    };
  }
  return { is: 'evict' };
}

export function isPickAll(fleet: Fleet, binding: BindingFacts): boolean {
  return fleet.placements.get(binding.placement ?? '')?.policy === 'PickAll';
}

/** What may live in a namespace goes before what may hold one. */
function rankOf(fleet: Fleet, binding: BindingFacts): number {
  if (isPickAll(fleet, binding)) return binding.namespace ? 1 : 2;
  // A carrier waits for the copies inside it, so a PickAll copy among them must not wait for the carrier.
  return namespaceUseOf(fleet, fleet.placements.get(binding.placement ?? ''), binding).dependents.length > 0 ? 1 : 0;
}

/**
 * PickAll placements often hold what the others need, so they go last, and stay if another does. Any placement stays
 * if it is the last carrier of a namespace in which something stays.
 */
export function residentsOf(fleet: Fleet, cluster: string, keep: Keep | undefined, nowMs: number): Resident[] {
  const residents = fleet.bindings
    .by('cluster', cluster)
    .map((binding) => ({ binding, stance: ownStance(fleet, binding, keep) }));
  const staying = new Set(
    residents.filter(({ stance }) => stance.is === 'pinned' || stance.is === 'kept').map(({ binding }) => binding),
  );
  const names = listOf([...staying].map((binding) => binding.placement ?? binding.name).sort());
  // A silent member may never finish cleaning up.
  const silent = isOutOfContact(fleet.healthOf(cluster, nowMs));
  const going = residents.filter(({ stance }) => stance.is === 'evict' || (stance.is === 'leaving' && !silent));
  const rankNow = going.reduce((lowest, { binding }) => Math.min(lowest, rankOf(fleet, binding)), Infinity);

  const stanceOf = (binding: BindingFacts): Stance => {
    const placement = fleet.placements.get(binding.placement ?? '');
    if (!placement) return { is: 'evict' };
    if (placement.policy === 'PickAll') {
      if (staying.size === 0) return { is: rankOf(fleet, binding) > rankNow ? 'later' : 'evict' };
      const why = `${placement.key} is PickAll and may hold the namespace of ${names}, staying on ${cluster}; move that first`;
      return { is: 'pinned', code: 'Pinned', why };
    }
    // A namespaced PickAll placement stays too whenever anything does.
    const inside =
      staying.size === 0
        ? []
        : namespaceUseOf(fleet, placement, binding).dependents.filter(
            (each) => staying.has(each) || isPickAll(fleet, each),
          );
    if (inside.length === 0) return { is: 'evict' };
    return {
      is: 'pinned',
      code: 'NamespaceInUse',
      why: `${describeCarrier(placement, cluster, inside)} that must stay; move what is inside first`,
    };
  };
  return residents.map(({ binding, stance }) => ({
    binding,
    stance: stance.is === 'evict' ? stanceOf(binding) : stance,
  }));
}
