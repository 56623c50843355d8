// A placement that carries a namespace deletes it on the member when its copy goes, and with it whatever namespaced
// placements have put inside.
import { refOf } from '#api/object';
import type { BindingFacts } from './binding.js';
import type { Fleet } from './fleet.js';
import type { PlacementFacts } from './placement.js';

type CopyRef = Pick<BindingFacts, 'uid' | 'slot'>;

function isReserved(fleet: Fleet, { uid }: CopyRef, placement: PlacementFacts): boolean {
  return fleet.ledgers.get(placement.uid)?.spec.reservations?.some(({ copy }) => copy.uid === uid) ?? false;
}

/** The copies that are known to hold the namespace on the cluster, and are not on their way out. */
function carriersOn(fleet: Fleet, cluster: string, namespace: string): BindingFacts[] {
  return fleet.bindings.by('cluster', cluster).filter((binding) => {
    const placement = fleet.placements.get(binding.placement ?? '');
    if (!placement?.carries?.names.includes(namespace) || placement.deleting) return false;
    // One that is not available may have failed to take its share in the namespace, because another owns it.
    return (
      binding.wanted &&
      !binding.leaving &&
      binding.servingSinceMs !== undefined &&
      !isReserved(fleet, binding, placement)
    );
  });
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
    const other = carriersOn(fleet, slot, namespace).find((carrier) => carrier.uid !== uid);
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
  if (namespace === undefined || carriersOn(fleet, cluster, namespace).length > 0) return true;
  // What the member or a neighbour last reported is about to be untrue if a carrier is being removed.
  const isCarrier = ({ placement = '' }: BindingFacts): boolean =>
    fleet.placements.get(placement)?.carries?.names.includes(namespace) ?? false;
  const here = fleet.bindings.by('cluster', cluster);
  if (here.some((binding) => isCarrier(binding) && (binding.leaving || !binding.wanted))) return false;
  const reported = fleet.members.get(cluster)?.namespaces?.includes(namespace);
  return reported ?? here.some((binding) => binding.namespace === namespace && binding.servingSinceMs !== undefined);
}

/** For a forecast: whether a copy there would fail to start. A namespace that no placement carries is taken to be there. */
export function wouldLackNamespace(fleet: Fleet, placement: PlacementFacts, cluster: string): boolean {
  return (
    fleet.placements.has('carries', refOf(placement.key).namespace ?? '') && !hasNamespaceFor(fleet, placement, cluster)
  );
}
