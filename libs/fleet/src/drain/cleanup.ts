// What a drain says about copies that have been deleted and are not yet known to be gone.
import type { Blocker } from '#api/kinds/drain';
import { countOf, listOf } from '#api/words';
import type { BindingFacts } from '../binding.js';
import { memberNamespaceOf, type WorkFacts } from '../work.js';

export const KUBEFLEET_FINALIZER_PREFIX = 'kubernetes-fleet.io/';
/**
 * In a healthy fleet KubeFleet holds a deleted binding for up to 30 seconds. Its member agent checks on what it is
 * removing at doubling intervals, so pods that take 45 seconds to stop keep their Work for 82.
 */
const KUBEFLEET_GRACE_MS = 90_000;
const OTHER_FINALIZER_GRACE_MS = 10_000;

function otherFinalizersOf({ deletion }: BindingFacts): string[] {
  return deletion?.finalizers.filter((name) => !name.startsWith(KUBEFLEET_FINALIZER_PREFIX)) ?? [];
}

/** From when a deleted binding that is still there is a blocker. Undefined if it is not deleted. */
export function cleanupDueAtMs(binding: BindingFacts): number | undefined {
  const graceMs = otherFinalizersOf(binding).length > 0 ? OTHER_FINALIZER_GRACE_MS : KUBEFLEET_GRACE_MS;
  return binding.deletion && binding.deletion.sinceMs + graceMs;
}

/** A Work that has outlived its binding and is not being deleted will not go by itself. */
export function workDueAtMs({ deletedMs }: WorkFacts): number {
  return deletedMs === undefined ? 0 : deletedMs + KUBEFLEET_GRACE_MS;
}

export function cleanupBlocker(binding: BindingFacts): Blocker {
  const { name, slot: cluster, placement, deletion } = binding;
  const others = otherFinalizersOf(binding);
  const message =
    others.length > 0
      ? `binding ${name} is deleted but held by ${listOf(others)}; check whatever owns that finalizer, since unmoor never strips one`
      : `binding ${name} is deleted but held by ${listOf(deletion?.finalizers ?? [])}, which KubeFleet removes within about 30 seconds; if it stays, check KubeFleet's hub agent`;
  return { cluster, placement, code: 'CleanupPending', message };
}

export function workBlocker(cluster: string, { name, placement, binding, deletedMs }: WorkFacts): Blocker {
  const work = `Work ${memberNamespaceOf(cluster)}/${name}`;
  const why =
    deletedMs === undefined
      ? `${work} has outlived its binding and is not being deleted; delete it`
      : `${work} stays until the member agent has removed it; check that agent, and what is slow to stop there`;
  return {
    cluster,
    placement,
    code: 'CleanupPending',
    message: `${placement ?? binding} may still be running on ${cluster}: ${why}`,
  };
}

export function unlistedBlocker(cluster: string, problem: string): Blocker {
  const message = `${cluster} is not drained until its Works are seen to be gone, and they cannot be listed: ${problem}`;
  return { cluster, code: 'ViewStale', message };
}

/** `copies` name the placements whose bindings there are deleted. */
export function unreachableBlocker(cluster: string, copies: readonly string[]): Blocker {
  const deleted = `${countOf(copies.length, 'deleted binding')} (${listOf(copies.toSorted())})`;
  const wayOut = 'what they placed may still be running there, and goes when it comes back';
  return {
    cluster,
    code: 'MemberUnreachable',
    message: `${cluster} cannot be reached, so ${deleted} cannot be cleaned up; ${wayOut}`,
  };
}
