// A "carrier" is a cluster-scoped placement that delivers a Namespace object. Evicting its copy deletes that namespace
// on the member, with everything that other placements have put inside.
import type { Stored } from '#api/object';
import type { Placement } from './kinds.js';
import type { ResourceRef } from './schemas.js';

export interface CarriedNamespaces {
  readonly names: readonly string[];
  /** True if it selects namespaces by label and KubeFleet has not listed the matches, so it may carry any. */
  readonly mayCarryOthers: boolean;
}

const isNamespace = ({ group = '', kind }: ResourceRef): boolean => group === '' && kind === 'Namespace';

/** Undefined for a placement that carries none. */
export function readCarriedNamespaces({ metadata, spec, status }: Stored<Placement>): CarriedNamespaces | undefined {
  if (metadata.namespace !== undefined) return undefined;
  const selectors = spec.resourceSelectors?.filter(isNamespace) ?? [];
  const selected = status?.selectedResources ?? [];
  const names = new Set([...selectors, ...selected.filter(isNamespace)].flatMap(({ name }) => name || []));
  // KubeFleet empties the list while the clusters of an External placement run different versions.
  const isListed =
    selected.length > 0 &&
    (status?.conditions?.some(({ observedGeneration }) => observedGeneration === metadata.generation) ?? false);
  const mayCarryOthers = !isListed && selectors.some(({ name }) => !name);
  return names.size > 0 || mayCarryOthers ? { names: [...names].sort(), mayCarryOthers } : undefined;
}

/** KubeFleet places none of these, whatever a placement selects. */
export function isReservedNamespace(name: string): boolean {
  return name.startsWith('fleet-') || name.startsWith('kube-');
}
