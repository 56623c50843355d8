import type { ClusterDrain } from '#api/kinds/drain';
import type { Stored } from '#api/object';

export type Drain = Stored<ClusterDrain>;

/** The hub has paused it, because a cluster is not back in service in time. */
export function hasPausedItself({ spec, status }: Drain): boolean {
  const awaited = new Set(
    status?.clusters?.filter(({ phase }) => phase === 'AwaitingUncordon').map(({ name }) => name),
  );
  return (
    spec.paused === true &&
    (status?.blockers?.some(({ cluster, code }) => code === 'TimedOut' && awaited.has(cluster)) ?? false)
  );
}
