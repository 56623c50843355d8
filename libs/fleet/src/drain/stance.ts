// What a drain does about each binding on a cluster.
import type { Keep } from '#api/kinds/drain';
import { selects } from '#api/selector';
import { listOf } from '#api/words';
import { censusOf, describe } from '#engine/census';
import { decide, type Request, type Verdict } from '#engine/decide';
import { isDead, type Snapshot } from '#engine/snapshot';
import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import { hasSpare } from '../scheduler/picks.js';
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

/** What may live in a namespace goes before what may hold one. */
function rankOf(fleet: Fleet, binding: BindingFacts): number {
  return !isPickAll(fleet, binding) ? 0 : binding.namespace ? 1 : 2;
}

/** PickAll placements often carry the namespaces that the others live in, so they go last, and stay if another does. */
export function residentsOf(fleet: Fleet, cluster: string, keep: Keep | undefined, nowMs: number): Resident[] {
  const residents = fleet.bindings
    .by('cluster', cluster)
    .map((binding) => ({ binding, stance: ownStance(fleet, binding, keep) }));
  const staying = residents.filter(({ stance }) => stance.is === 'pinned' || stance.is === 'kept');
  const names = listOf(staying.map(({ binding }) => binding.placement ?? binding.name).sort());
  // Nothing finishes leaving a dead member.
  const dead = isDead(fleet.healthOf(cluster, nowMs));
  const going = residents.filter(({ stance }) => stance.is === 'evict' || (stance.is === 'leaving' && !dead));
  const rankNow = going.reduce((lowest, { binding }) => Math.min(lowest, rankOf(fleet, binding)), Infinity);

  return residents.map(({ binding, stance }): Resident => {
    if (stance.is !== 'evict' || !isPickAll(fleet, binding)) return { binding, stance };
    if (staying.length === 0) return { binding, stance: rankOf(fleet, binding) > rankNow ? { is: 'later' } : stance };
    const why = `${binding.placement ?? ''} is PickAll and may hold the namespace of ${names}, staying on ${cluster}; move that first`;
    return { binding, stance: { is: 'pinned', why } };
  });
}

/** What an eviction that a drain filed now would be told. */
export function prospectOf(fleet: Fleet, snapshot: Snapshot, request: Request, nowMs: number): Verdict {
  const verdict = decide(snapshot, { ...request, waitUntilMs: Infinity }, nowMs);
  return request.force ? verdict : unlessStranded(fleet, snapshot, verdict, nowMs);
}

/** A drain never takes a PickN placement's last available copy when it has nowhere else to go. */
export function unlessStranded(fleet: Fleet, snapshot: Snapshot, verdict: Verdict, nowMs: number): Verdict {
  const { target, explanation } = verdict;
  const placement = fleet.placements.get(snapshot.name);
  if (!target || !(verdict.granted ?? verdict.ask) || placement?.policy !== 'PickN' || !placement.expected)
    return verdict;
  const census = censusOf(snapshot, nowMs);
  if (census.up.size > 1 || !census.up.has(target.slot) || hasSpare(fleet, placement, nowMs)) return verdict;
  const message = `${describe(census)}, ${target.slot} holds the last, and no other cluster can take it; add or uncordon a cluster that suits it`;
  return { phase: 'Waiting', target, explanation: { code: 'NoSpareCluster', message, budgets: explanation.budgets } };
}
