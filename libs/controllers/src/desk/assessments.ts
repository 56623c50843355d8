import { BUDGET, NAMESPACED_BUDGET, type Kind } from '#api/kind';
import { keyOf, type Stored } from '#api/object';
import { assessBinding, assessCluster, assessPlacement } from '#fleet/assess';
import type { Fleet } from '#fleet/fleet';
import { KUBEFLEET_EVICTION, type Binding } from '#fleet/kinds';
import type { Assessment } from './hub.js';
import { kindsWithRole, resourceOf } from './resources.js';

type Assessor = (fleet: Fleet, object: Stored, nowMs: number) => Assessment | undefined;

const ASSESSORS: Partial<Record<string, Assessor>> = {
  placements: (fleet, { metadata }, nowMs) => assessPlacement(fleet, keyOf(metadata), nowMs),
  bindings: (fleet, binding, nowMs) => assessBinding(fleet, binding as Stored<Binding>, nowMs),
  clusters: (fleet, { metadata }, nowMs) => assessCluster(fleet, metadata.name, nowMs),
};

export function assessorOf(kind: Kind): Assessor | undefined {
  return ASSESSORS[resourceOf(kind).name];
}

/** An assessment tells of all these, so only a caller who may list them all gets one. */
export const ASSESSED_FROM: readonly Kind[] = [
  ...kindsWithRole('fleet').filter((kind) => kind !== KUBEFLEET_EVICTION),
  BUDGET,
  NAMESPACED_BUDGET,
];
