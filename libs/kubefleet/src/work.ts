// A deleted binding disappears whatever the member did. Its Works stay until the member has removed the workload.
import type { LabelSelector } from '#api/kinds/label-selector';
import { keyOf, labelOf, type Stored } from '#api/object';
import { PLACEMENT_LABEL } from './kinds.js';

export const WORK_BINDING_LABEL = 'kubernetes-fleet.io/parent-resource-binding';
export const WORK_NAMESPACE_LABEL = 'kubernetes-fleet.io/parent-placement-namespace';

/** Leaves out Works that were made by hand, since they belong to no binding and no eviction would remove them. */
export const WORKS_OF_BINDINGS: LabelSelector = { matchExpressions: [{ key: WORK_BINDING_LABEL, operator: 'Exists' }] };

export interface WorkFacts {
  readonly name: string;
  /** The keys of its binding and its placement. */
  readonly binding: string;
  readonly placement?: string;
  readonly deletedMs?: number;
}

/** One cluster's Works, or why they cannot be listed. */
export type WorkList = { readonly works: readonly WorkFacts[] } | { readonly problem: string };

/** The hub's namespace for the member's Works. */
export function memberNamespaceOf(cluster: string): string {
  return `fleet-member-${cluster}`;
}

export function readWork({ metadata: { name, labels, deletionTimestamp } }: Stored): WorkFacts {
  const [namespace, placement] = [labelOf(labels, WORK_NAMESPACE_LABEL), labelOf(labels, PLACEMENT_LABEL)];
  return {
    name,
    binding: keyOf({ name: labelOf(labels, WORK_BINDING_LABEL) ?? '', namespace }),
    placement: placement && keyOf({ name: placement, namespace }),
    deletedMs: deletionTimestamp === undefined ? undefined : Date.parse(deletionTimestamp),
  };
}
