import type { VNode } from 'preact';
import { isDrainFinished, isOver } from '#api/codes';
import type { ClusterProgress } from '#api/kinds/drain';
import type { DrainRow } from '#api/overview';
import { cancelDrain, setPaused } from './api/drain-requests.js';
import { Blockers, RemainingCopies, Shortfalls } from './cluster/reasons.js';
import { ActionButton } from './components/action-button.js';
import { ExpandableList } from './components/expandable-list.js';
import { EmptyState, Section } from './components/section.js';
import { TruncatedName } from './components/truncated-name.js';
import { timeOf, toneOf } from './labels.js';

export function isUnderWay({ phase }: DrainRow): boolean {
  return !isDrainFinished({ status: { phase } });
}

interface ProgressProps {
  cluster: ClusterProgress;
  drainPhase: string;
  onOpen?: (name: string) => void;
}

function Progress({ cluster, drainPhase, onOpen }: ProgressProps): VNode {
  const { name, phase, evicted, replacing, terminating, total, awaiting } = cluster;
  const done = total === 0 ? Number(phase === 'Drained' || phase === 'AwaitingUncordon') : evicted / total;
  const state = awaiting ? `waiting for ${awaiting}` : phase !== 'Draining' && phase !== drainPhase && phase;
  const facts = [
    total > 0 && `${evicted} of ${total} gone`,
    replacing && `${replacing} replacing`,
    terminating && `${terminating} terminating`,
    state,
  ];
  return (
    <li class={toneOf(phase)}>
      {onOpen && (
        <button class="link" title={name} aria-label={name} onClick={() => onOpen(name)}>
          <TruncatedName of={name} />
        </button>
      )}
      <progress value={done} aria-label={`Evicted from ${name}`} />
      <small>
        {facts.filter(Boolean).join(' · ')} <RemainingCopies {...cluster} />
      </small>
    </li>
  );
}

/** Sorts the clusters in progress first, then the failed, the pending and the finished ones. */
function rankOf({ phase }: ClusterProgress): number {
  return phase === 'Failed' ? 1 : phase === 'Pending' ? 2 : isOver(phase) ? 3 : 0;
}

interface Props {
  drain: DrainRow;
  /** If set, only this cluster's progress is shown, as in the cluster panel. */
  cluster?: string;
  onOpen?: (cluster: string) => void;
}

export function Drain({ drain, cluster, onOpen }: Props): VNode {
  const { id, spec, phase = 'Pending', clusters = [], blockers = [], shortfalls = [] } = drain;
  const shown = clusters.filter(({ name }) => !cluster || name === cluster).sort((a, b) => rankOf(a) - rankOf(b));
  const whole = clusters.length > 1 ? ` It is for ${clusters.length} clusters.` : '';
  return (
    <div class="drain">
      <div class="line">
        <b>{id}</b>
        {spec.force && <span class="tag bad">forced</span>}
        <span class={`tag end ${toneOf(phase)}`}>{phase}</span>
      </div>
      <small>
        {[timeOf(drain.createdAt), spec.requestedBy, spec.reason && `“${spec.reason}”`].filter(Boolean).join(' · ')}
      </small>
      {clusters.length !== 1 && <p>{drain.message}</p>}
      <ExpandableList of={shown} first={4} class="progress">
        {(each) => <Progress key={each.name} cluster={each} drainPhase={phase} onOpen={onOpen} />}
      </ExpandableList>
      {!cluster && <Blockers of={blockers} first={2} />}
      <Shortfalls of={shortfalls} first={2} />
      {isUnderWay(drain) && (
        <div class="actions">
          <ActionButton run={() => setPaused(drain, !spec.paused)}>{spec.paused ? 'Resume' : 'Pause'}</ActionButton>
          <ActionButton
            run={() => cancelDrain(drain)}
            question={`Cancel drain ${id}?${whole} Cordons stay, and evicted copies do not come back.`}
          >
            Cancel drain
          </ActionButton>
        </div>
      )}
    </div>
  );
}

export function Drains({ drains, onOpen }: { drains: readonly DrainRow[]; onOpen: Props['onOpen'] }): VNode {
  const ordered = drains.toSorted(
    (a, b) => Number(isUnderWay(b)) - Number(isUnderWay(a)) || Date.parse(b.createdAt) - Date.parse(a.createdAt),
  );
  return (
    <Section title="Drains" aside={drains.length > 0 && <small>{drains.filter(isUnderWay).length} under way</small>}>
      {drains.length === 0 && <EmptyState title="No drains">Pick a cluster in the grid to preview one.</EmptyState>}
      <ExpandableList of={ordered} first={4} class="items">
        {(drain) => (
          <li key={drain.uid}>
            <Drain drain={drain} onOpen={onOpen} />
          </li>
        )}
      </ExpandableList>
    </Section>
  );
}
