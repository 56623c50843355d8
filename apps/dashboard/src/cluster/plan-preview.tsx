import type { VNode } from 'preact';
import type { Plan, Wave } from '#api/drain-plan';
import { countOf } from '#api/words';
import { ExpandableList } from '../components/expandable-list.js';
import { timeOf } from '../labels.js';
import { Blockers, RemainingCopies, Shortfalls } from './reasons.js';

function WaveSteps({ wave: { number, notBefore, cordon, evictions } }: { wave: Wave }): VNode {
  return (
    <li>
      <small>
        Wave {number}
        {notBefore && `, not before ${timeOf(notBefore)}`}
        {cordon.length > 0 && ': cordon'}
        {evictions.length > 0 && `${cordon.length > 0 ? ', then' : ':'} evict`}
      </small>
      <ExpandableList of={evictions} first={6} class="moves">
        {({ placement, replacement, message }) => (
          <li title={message}>
            {placement}
            {replacement && <span> → {replacement}</span>}
          </li>
        )}
      </ExpandableList>
    </li>
  );
}

function PlanOutcome({ plan: { finishes, shortfalls } }: { plan: Plan }): VNode {
  if (!finishes) return <span class="tag bad">Would not finish</span>;
  if (shortfalls.length > 0)
    return <span class="tag held">Would leave {countOf(shortfalls.length, 'placement')} short</span>;
  return <span class="tag free">Would finish</span>;
}

export function PlanPreview({ plan }: { plan: Plan }): VNode {
  const { clusters, waves, blockers, shortfalls, assumptions } = plan;
  const evictions = waves.reduce((sum, wave) => sum + wave.evictions.length, 0);
  return (
    <div class="plan" role="status">
      <div class="line">
        <PlanOutcome plan={plan} />
        {clusters.map((cluster) => (
          <RemainingCopies {...cluster} />
        ))}
        <small>
          {countOf(evictions, 'eviction')} in {countOf(waves.length, 'wave')}
        </small>
      </div>
      <ExpandableList of={waves} first={4} class="waves">
        {(wave) => <WaveSteps wave={wave} />}
      </ExpandableList>
      <Blockers of={blockers} first={3} />
      <Shortfalls of={shortfalls} first={3} />
      <details>
        <summary>What the plan assumes</summary>
        {assumptions.map((assumption) => (
          <p>{assumption}</p>
        ))}
      </details>
    </div>
  );
}
