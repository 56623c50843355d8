// A drain's blockers for copies that have been deleted, but are not yet known to be gone from the member.
import type { Blocker } from '#api/kinds/drain';
import { countOf, listOf } from '#api/words';
import { otherFinalizersOf, type BindingFacts } from '#kubefleet/binding';
import { memberNamespaceOf, type WorkFacts } from '#kubefleet/work';

/**
 * In a healthy fleet KubeFleet holds a deleted binding for up to 30 seconds. Its member agent checks on what it is
 * removing at doubling intervals, so pods that take 45 seconds to stop keep their Work for 82.
 */
const KUBEFLEET_GRACE_MS = 90_000;
const OTHER_FINALIZER_GRACE_MS = 10_000;

/** When a deleted binding that still exists becomes a blocker. Undefined if it is not deleted. */
export function cleanupDueAtMs(binding: BindingFacts): number | undefined {
  const graceMs = otherFinalizersOf(binding).length > 0 ? OTHER_FINALIZER_GRACE_MS : KUBEFLEET_GRACE_MS;
  return binding.deletion && binding.deletion.sinceMs + graceMs;
}

/** When a leftover Work becomes a blocker: at once if it is not being deleted, since it will not go by itself. */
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
  const message = `${placement ?? binding} may still be running on ${cluster}: ${why}`;
  return { cluster, placement, code: 'CleanupPending', message };
}

export function unlistedBlocker(cluster: string, problem: string): Blocker {
  const message = `${cluster} is not drained until its Works are seen to be gone, and they cannot be listed: ${problem}`;
  return { cluster, code: 'ViewStale', message };
}

/** `copies` name the placements whose bindings there are deleted. */
export function unreachableBlocker(cluster: string, copies: readonly string[]): Blocker {
  const deleted = `${countOf(copies.length, 'deleted binding')} (${listOf(copies.toSorted())})`;
  const consequence = 'what they placed may still be running there, and goes when it comes back';
  const message = `${cluster} cannot be reached, so ${deleted} cannot be cleaned up; ${consequence}`;
  return { cluster, code: 'MemberUnreachable', message };
}
