import type { Stored } from '#api/object';
import type { Placement, ResourceRef } from './kinds.js';

/** The Namespace objects that a placement delivers. Removing its copy deletes them on the member, with all they hold. */
export interface CarriedNamespaces {
  readonly names: readonly string[];
  /** It selects namespaces by label, and KubeFleet has not said which, so it may carry any other too. */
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
