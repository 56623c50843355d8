import { isDrainFinished } from '#api/codes';
import type { Blocker, ClusterProgress } from '#api/kinds/drain';
import { byAge } from '#api/object';
import type { DrainRow } from '#api/overview';
import { compareText } from '#api/words';
import { pendingCluster } from '#fleet/drain/advance-drain';
import { UNPREDICTABLE_CODES } from '#fleet/drain/refusals';
import type { Drain } from '#runtime/cache';

const FINISHED_SHOWN = 3;

/** Every drain under way, and the latest that have finished. A plain cordon is shown on its cluster instead. */
export function drainRows(drains: Iterable<Drain>): DrainRow[] {
  const newestFirst = [...drains]
    .filter(({ spec, metadata }) => !spec.cordonOnly && metadata.deletionTimestamp === undefined)
    .sort((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp));
  const shown = [
    ...newestFirst.filter((drain) => !isDrainFinished(drain)),
    ...newestFirst.filter(isDrainFinished).slice(0, FINISHED_SHOWN),
  ];
  return shown.map(({ metadata, spec: { paused, force, reason, requestedBy, clusterNames }, status }) => {
    const { phase, message, clusters = clusterNames?.map(pendingCluster), blockers, shortfalls } = status ?? {};
    const { name: id, uid, creationTimestamp: createdAt } = metadata;
    const spec = { paused, force, reason, requestedBy };
    return { id, uid, createdAt, spec, phase, message, clusters, blockers, shortfalls };
  });
}

/** The blockers of unfinished drains that no plan can predict, since only a probe or a write reveals them. */
export function unpredictableBlockers(drains: Iterable<Drain>): Blocker[] {
  return [...drains]
    .flatMap((drain) => (isDrainFinished(drain) ? [] : (drain.status?.blockers ?? [])))
    .filter(({ code }) => UNPREDICTABLE_CODES.includes(code));
}

/** The clusters on which the latest drain last saw copies that were evicted and may still be running. */
export function clustersCleaningUp(drains: Iterable<Drain>): Set<string> {
  const latest = new Map<string, ClusterProgress>();
  for (const { status } of [...drains].filter(({ spec }) => !spec.cordonOnly).sort(byAge))
    for (const progress of status?.clusters ?? [])
      if (progress.phase !== 'Pending') latest.set(progress.name, progress);
  return new Set(
    [...latest.values()]
      .filter(({ phase, waiting, terminating }) => (phase === 'Draining' ? waiting : terminating))
      .map(({ name }) => name),
  );
}
