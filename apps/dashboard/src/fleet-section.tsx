import type { VNode } from 'preact';
import type { Answer, Mark } from '#api/overview';
import { countOf } from '#api/words';
import { EmptyState, focusSection, Section } from './components/section.js';
import { StatusIcon } from './components/status-icon.js';
import { Grid } from './grid/grid.js';
import { MARK_LABELS, READINESS_LABELS } from './labels.js';
import type { GridData } from './search.js';
import type { Route } from './use-route.js';

interface Props {
  all: GridData;
  shown: GridData;
  route: Route;
  embedded: boolean;
}

/** Counts the clusters by drain readiness. Pressing a count filters the grid to those clusters. */
export function ReadinessFilter({ all, route }: Pick<Props, 'all' | 'route'>): VNode {
  return (
    <div class="tally" role="group" aria-label="Clusters by answer">
      {(Object.keys(READINESS_LABELS) as Answer[]).map((answer) => {
        const count = all.clusters.filter((cluster) => cluster.answer === answer).length;
        const pressed = route.answer === answer;
        return (
          <button
            class={count === 0 ? 'nil' : ''}
            aria-pressed={pressed}
            onClick={() => route.navigate({ answer: pressed ? '' : answer })}
          >
            <StatusIcon of={answer} />
            <span class="count">
              <b>{count.toLocaleString()}</b> {count === 1 ? 'cluster' : 'clusters'}
            </span>{' '}
            <span class="what">{READINESS_LABELS[answer]}</span>
          </button>
        );
      })}
    </div>
  );
}

function sizeOf(shown: readonly unknown[], all: readonly unknown[], one: string): string {
  return (shown.length < all.length ? `${shown.length} of ` : '') + countOf(all.length, one);
}

export function FleetGrid({ all, shown, route, embedded }: Props): VNode {
  const isBlank = ({ clusters, placements }: GridData): boolean => clusters.length + placements.length === 0;
  const showAll = ({ target }: Event): void => {
    focusSection(target);
    route.navigate({ search: '', answer: '' });
  };
  const size = `${sizeOf(shown.clusters, all.clusters, 'cluster')} · ${sizeOf(shown.placements, all.placements, 'placement')}`;
  const aside = (
    <>
      <small role="status">{size}</small>
      {shown.clusters.length > 0 && !route.cluster && (
        <small class="hint end">Pick a cluster to see who is in the way</small>
      )}
    </>
  );
  return (
    <Section title="Fleet" aside={aside}>
      {isBlank(all) ? (
        <EmptyState title="This hub has no clusters yet">
          {embedded ? (
            <>
              Give it some with <code>unmoor apply -f examples/fleet.yaml</code>, or a snapshot of a real hub.
            </>
          ) : (
            'They appear here as they join KubeFleet.'
          )}
        </EmptyState>
      ) : isBlank(shown) ? (
        <EmptyState
          title={route.search ? `No cluster, zone or placement matches “${route.search}”` : 'No such cluster'}
        >
          <button onClick={showAll}>Show the whole fleet</button>
        </EmptyState>
      ) : (
        <>
          <Grid {...shown} selected={route.cluster} onOpen={(cluster) => route.navigate({ cluster })} />
          <Legend />
        </>
      )}
    </Section>
  );
}

function Legend(): VNode {
  return (
    <ul class="legend" aria-label="Legend">
      {(Object.keys(MARK_LABELS) as Mark[]).map((mark) => (
        <li>
          <StatusIcon of={mark} /> {MARK_LABELS[mark]}
        </li>
      ))}
      <li>
        <StatusIcon of="free" down /> not available
      </li>
      <li>
        <i class="cordoned" /> cordoned
      </li>
    </ul>
  );
}
