import type { VNode } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { Overview } from '#api/overview';
import type { Feed } from './api/use-feed.js';
import { Budgets } from './budget-list.js';
import { ClusterPanel } from './cluster/cluster-panel.js';
import { Drains } from './drain-list.js';
import { FleetGrid, ReadinessFilter } from './fleet-section.js';
import { GRID_ID } from './grid/grid.js';
import { Timeline } from './history-timeline.js';
import { byId, byZone, filterGrid } from './search.js';
import type { Route } from './use-route.js';

interface Props {
  feed: Feed;
  overview: Overview;
  staleReason?: string;
  route: Route;
}

export function OverviewPage({ feed: { hub, revision }, overview, staleReason, route }: Props): VNode {
  const { cluster, search, answer } = route;
  const clusters = useMemo(() => overview.clusters.toSorted(byZone), [overview.clusters]);
  const placements = useMemo(() => overview.placements.toSorted(byId), [overview.placements]);
  const all = { clusters, placements };
  const shown = useMemo(() => filterGrid(all, search, answer), [clusters, placements, search, answer]);

  const close = (): void => {
    route.navigate({ cluster: '' });
    document.getElementById(GRID_ID)?.focus();
  };
  useLayoutEffect(() => {
    const onKeyDown = ({ key, target }: KeyboardEvent): void => {
      const isTyping = target instanceof HTMLInputElement && target.type !== 'checkbox' && target.value !== '';
      if (key === 'Escape' && !isTyping && cluster) close();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, [cluster]);

  return (
    <div class={`board ${staleReason ? 'stale' : ''}`}>
      <div class="fleet">
        {clusters.length > 0 && <ReadinessFilter all={all} route={route} />}
        <FleetGrid all={all} shown={shown} route={route} embedded={hub?.mode === 'embedded'} />
      </div>
      <div class="beside">
        {cluster && (
          <ClusterPanel
            key={cluster}
            cluster={cluster}
            drains={overview.drains}
            revision={revision}
            staleReason={staleReason}
            onClose={close}
          />
        )}
        <Timeline cluster={cluster} revision={revision} />
      </div>
      <div class="below">
        <Budgets budgets={overview.budgets} search={search} shown={shown} />
        <Drains drains={overview.drains} onOpen={(name) => route.navigate({ cluster: name })} />
      </div>
    </div>
  );
}
