import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { isOver, type ClusterPhase } from '#api/codes';
import type { DrainReadiness, DrainRow } from '#api/overview';
import { countOf } from '#api/words';
import { uncordon } from '../api/drain-requests.js';
import { usePolling } from '../api/use-polling.js';
import { ActionButton } from '../components/action-button.js';
import { Drain, isUnderWay } from '../drain-list.js';
import { PANEL_ID } from '../use-route.js';
import { NewDrain } from './new-drain.js';
import { ReadinessSummary } from './readiness-summary.js';
import { Reasons } from './reasons.js';

const UNCORDON_WARNINGS: Partial<Record<ClusterPhase, string>> = {
  Draining: 'The drain that is emptying it fails.',
  AwaitingUncordon: 'An upgrade command may still be running on it, and its drain moves on to the next cluster.',
};

interface Props {
  cluster: string;
  drains: readonly DrainRow[];
  revision: number;
  /** Why the page's data may be out of date, if it may. */
  staleReason?: string;
  onClose: () => void;
}

export function ClusterPanel({ cluster, drains, revision, staleReason, onClose }: Props): VNode {
  const path = `dashboard/clusters/${encodeURIComponent(cluster)}`;
  const { value: readiness, error, isCurrent } = usePolling<DrainReadiness>(path, revision);
  const panel = useRef<HTMLElement>(null);
  const takeFocus = (): void => panel.current?.focus();
  useEffect(takeFocus, []);

  const { zone, health, cordoned, copies = 0, reasons = [], answer } = readiness ?? {};
  const blocking = reasons.filter(({ mark }) => mark === 'held' || mark === 'pinned');
  const others = reasons.filter(({ mark }) => mark === 'free' || mark === 'leaving');
  const openPhasesIn = ({ clusters = [] }: DrainRow): ClusterPhase[] =>
    clusters.flatMap(({ name, phase }) => (name === cluster && !isOver(phase) ? phase : []));
  const activeDrains = drains.filter((drain) => isUnderWay(drain) && openPhasesIn(drain).length > 0);
  const current = isCurrent && staleReason === undefined && error === undefined ? readiness : undefined;
  const phases = activeDrains.flatMap(openPhasesIn);
  const warnings = phases.flatMap((phase) => UNCORDON_WARNINGS[phase] ?? []);
  return (
    <section ref={panel} id={PANEL_ID} class="card panel" tabIndex={-1} aria-label={`Cluster ${cluster}`}>
      <header>
        <h2>{cluster}</h2>
        <small>
          {readiness && [zone && `zone ${zone}`, countOf(copies, 'copy', 'copies')].filter(Boolean).join(' · ')}
        </small>
        {health && health !== 'Healthy' && <span class="tag bad">{health}</span>}
        {cordoned && <span class="tag leaving">Cordoned</span>}
        <button class="quiet" aria-label="Close" title="Close (Esc)" onClick={onClose}>
          ✕
        </button>
      </header>
      <div class="body">
        <ReadinessSummary current={current} staleReason={staleReason ?? error} />
        {phases.includes('AwaitingUncordon') && (
          <p class="why">
            Its drain waits until it is uncordoned. One run with <code>--exec</code> does that by itself.
          </p>
        )}
        {blocking.length > 0 && <h3>In the way</h3>}
        <Reasons of={blocking} first={4} />
        {activeDrains.map((drain) => (
          <Drain key={drain.uid} drain={drain} cluster={cluster} />
        ))}
        {readiness && activeDrains.length === 0 && answer !== 'drained' && (
          <NewDrain cluster={cluster} answer={current?.answer} onStarted={takeFocus} />
        )}
        {cordoned && (
          <div class="actions">
            <ActionButton
              run={() => uncordon(cluster)}
              question={[`Put ${cluster} back in service?`, ...new Set(warnings)].join(' ')}
            >
              Uncordon
            </ActionButton>
          </div>
        )}
        {others.length > 0 && (
          <details>
            <summary>{countOf(others.length, 'copy', 'copies')} not in the way</summary>
            <Reasons of={others} first={10} />
          </details>
        )}
      </div>
    </section>
  );
}
