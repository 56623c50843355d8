// Which copies depend on a namespace's carrier. libs/kubefleet/src/carried-namespaces.ts says what a carrier is.
import { refOf } from '#api/object';
import { isCopyReserved } from '#engine/reservations';
import type { BindingFacts } from '#kubefleet/binding';
import type { PlacementFacts } from '#kubefleet/placement';
import type { Fleet } from './fleet.js';

function isReserved(fleet: Fleet, { uid, placement = '' }: BindingFacts): boolean {
  const ledger = fleet.ledgers.get(fleet.placements.get(placement)?.uid ?? '');
  return isCopyReserved(ledger?.spec ?? {}, uid);
}

/** The copies on the cluster of the placements that are known to carry the namespace. */
export function carriersOn(fleet: Fleet, cluster: string, namespace: string): BindingFacts[] {
  return fleet.bindings
    .by('cluster', cluster)
    .filter(({ placement = '' }) => fleet.placements.get(placement)?.carries?.names.includes(namespace));
}

/** Only an available carrier counts: one that is not may have failed to co-own the namespace with the other. */
function keepsNamespace(fleet: Fleet, { wanted, leaving, servingSinceMs, placement = '' }: BindingFacts): boolean {
  return wanted && !leaving && servingSinceMs !== undefined && !fleet.placements.get(placement)?.deleting;
}

interface NamespaceUse {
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
  { uid, slot }: Pick<BindingFacts, 'uid' | 'slot'>,
): NamespaceUse {
  const carries = placement?.carries;
  if (!carries || !fleet.bindings.has('namespacedOn', slot)) return UNUSED;
  const inside = fleet.bindings
    .by('namespacedOn', slot)
    .filter(({ namespace = '' }) => carries.mayCarryOthers || carries.names.includes(namespace))
    .filter(({ leaving, placed, wanted }) => !leaving && (placed || wanted));
  const others = new Map<string | undefined, BindingFacts>();
  for (const namespace of new Set(inside.map((binding) => binding.namespace ?? ''))) {
    // If two carriers are granted at once, each would give way to the other for ever, so the first by name wins. It may
    // ignore the other's reservation, because its round fences the other's delete.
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
  // If a carrier is being removed, the namespace is about to go, whatever the member or the copies inside it report.
  if (carriers.some((carrier) => carrier.leaving || !carrier.wanted || isReserved(fleet, carrier))) return false;
  const reported = fleet.members.get(cluster)?.namespaces;
  if (reported) return reported.includes(namespace);
  const namespaced = fleet.bindings.by('namespacedOn', cluster);
  return namespaced.some((binding) => binding.namespace === namespace && binding.servingSinceMs !== undefined);
}

/** Predicts whether a copy there would lack its namespace. One that no placement carries is assumed to exist. */
export function wouldLackNamespace(fleet: Fleet, placement: PlacementFacts, cluster: string): boolean {
  const isCarried = fleet.placements.has('carries', refOf(placement.key).namespace ?? '');
  return isCarried && !hasNamespaceFor(fleet, placement, cluster);
}
