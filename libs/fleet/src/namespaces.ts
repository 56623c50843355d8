// A placement that carries a namespace deletes it on the member when its copy goes, and with it whatever namespaced
// placements have put inside.
import { refOf } from '#api/object';
import type { BindingFacts } from './binding.js';
import type { Fleet } from './fleet.js';
import type { PlacementFacts } from './placement.js';

type CopyRef = Pick<BindingFacts, 'uid' | 'slot'>;

function isReserved(fleet: Fleet, { uid, placement = '' }: BindingFacts): boolean {
  const ledger = fleet.ledgers.get(fleet.placements.get(placement)?.uid ?? '');
  return ledger?.spec.reservations?.some(({ copy }) => copy.uid === uid) ?? false;
}

/** The copies on the cluster of the placements that are known to carry the namespace. */
function carriersOn(fleet: Fleet, cluster: string, namespace: string): BindingFacts[] {
  return fleet.bindings
    .by('cluster', cluster)
    .filter(({ placement = '' }) => fleet.placements.get(placement)?.carries?.names.includes(namespace));
}

/** A carrier that is not available may have failed to take its share in the namespace, because another owns it. */
function keepsNamespace(fleet: Fleet, { wanted, leaving, servingSinceMs, placement = '' }: BindingFacts): boolean {
  return wanted && !leaving && servingSinceMs !== undefined && !fleet.placements.get(placement)?.deleting;
}

export interface NamespaceUse {
  /** The namespaced placements' copies that would be deleted with the carrier. */
  readonly dependents: readonly BindingFacts[];
  /** For each namespace in use that would survive, another carrier's copy that keeps it there. */
  readonly otherCarriers: readonly BindingFacts[];
}

const UNUSED: NamespaceUse = { dependents: [], otherCarriers: [] };

/** What becomes of the namespaces that the placement carries, if this copy of it goes. */
export function namespaceUseOf(
  fleet: Fleet,
  placement: PlacementFacts | undefined,
  { uid, slot }: CopyRef,
): NamespaceUse {
  const carries = placement?.carries;
  if (!carries || !fleet.bindings.has('namespacedOn', slot)) return UNUSED;
  const inside = fleet.bindings
    .by('namespacedOn', slot)
    .filter(({ namespace = '' }) => carries.mayCarryOthers || carries.names.includes(namespace))
    .filter(({ leaving, placed, wanted }) => !leaving && (placed || wanted));
  const others = new Map<string | undefined, BindingFacts>();
  for (const namespace of new Set(inside.map((binding) => binding.namespace ?? ''))) {
    // Of two carriers that are granted at once, the first by name must win, or each would give way for ever. It may
    // overlook the other's reservation, since its round fences the other's delete.
    const goesFirst = (other: BindingFacts): boolean =>
      (other.placement ?? '') < placement.key && isReserved(fleet, other);
    const other = carriersOn(fleet, slot, namespace).find(
      (each) => each.uid !== uid && keepsNamespace(fleet, each) && !goesFirst(each),
    );
    if (other) others.set(namespace, other);
  }
  return {
    dependents: inside.filter(({ namespace }) => !others.has(namespace)),
    otherCarriers: [...new Set(others.values())],
  };
}

/** Whether there is evidence that the cluster has the placement's namespace. A cluster-scoped placement needs none. */
export function hasNamespaceFor(fleet: Fleet, { key }: PlacementFacts, cluster: string): boolean {
  const { namespace } = refOf(key);
  if (namespace === undefined) return true;
  const carriers = carriersOn(fleet, cluster, namespace);
  if (carriers.some((carrier) => keepsNamespace(fleet, carrier) && !isReserved(fleet, carrier))) return true;
  // What the member or a neighbour last reported is about to be untrue if a carrier is being removed.
  if (carriers.some((carrier) => carrier.leaving || !carrier.wanted || isReserved(fleet, carrier))) return false;
  const isServedIn = (binding: BindingFacts): boolean =>
    binding.namespace === namespace && binding.servingSinceMs !== undefined;
  return (
    fleet.members.get(cluster)?.namespaces?.includes(namespace) ??
    fleet.bindings.by('namespacedOn', cluster).some(isServedIn)
  );
}

/** For a forecast: whether a copy there would fail to start. A namespace that no placement carries is taken to be there. */
export function wouldLackNamespace(fleet: Fleet, placement: PlacementFacts, cluster: string): boolean {
  return (
    fleet.placements.has('carries', refOf(placement.key).namespace ?? '') && !hasNamespaceFor(fleet, placement, cluster)
  );
}
