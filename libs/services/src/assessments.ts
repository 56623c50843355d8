import type { Assessment } from '#api/unmoor-client';
import { BUDGET, NAMESPACED_BUDGET, type Kind } from '#api/kind';
import { keyOf, type Stored } from '#api/object';
import { assessBinding, assessCluster, assessPlacement } from '#fleet/assess';
import type { Fleet } from '#fleet/fleet';
import {
  BINDING,
  KUBEFLEET_BUDGET,
  MEMBER,
  NAMESPACED_BINDING,
  NAMESPACED_PLACEMENT,
  PLACEMENT,
  type Binding,
} from '#kubefleet/kinds';
import { resourceOf } from './resource-registry.js';

type Assessor = (fleet: Fleet, object: Stored, nowMs: number) => Assessment | undefined;

const ASSESSORS: Partial<Record<string, Assessor>> = {
  placements: (fleet, { metadata }, nowMs) => assessPlacement(fleet, keyOf(metadata), nowMs),
  bindings: (fleet, binding, nowMs) => assessBinding(fleet, binding as Stored<Binding>, nowMs),
  clusters: (fleet, { metadata }, nowMs) => assessCluster(fleet, metadata.name, nowMs),
};

export function assessorOf(kind: Kind): Assessor | undefined {
  return ASSESSORS[resourceOf(kind).name];
}

/** An assessment reveals data of all these kinds, so only a user who may list them all gets one. */
export const ASSESSED_FROM: readonly Kind[] = [
  MEMBER,
  PLACEMENT,
  NAMESPACED_PLACEMENT,
  BINDING,
  NAMESPACED_BINDING,
  KUBEFLEET_BUDGET,
  BUDGET,
  NAMESPACED_BUDGET,
];
