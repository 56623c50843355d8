import type { ClusterDrain } from '#api/kinds/drain';
import type { Stored } from '#api/object';

export type Drain = Stored<ClusterDrain>;

/** True if the controller has paused the drain because a cluster was not back in service in time. */
export function hasPausedItself({ spec, status }: Drain): boolean {
  const { clusters = [], blockers = [] } = status ?? {};
  const awaited = new Set(clusters.filter(({ phase }) => phase === 'AwaitingUncordon').map(({ name }) => name));
  return spec.paused === true && blockers.some(({ cluster, code }) => code === 'TimedOut' && awaited.has(cluster));
}
