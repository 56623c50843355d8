import type { VNode } from 'preact';
import type { DrainReadiness, Mark } from '#api/overview';
import { countOf, listOf } from '#api/words';
import { StatusIcon } from '../components/status-icon.js';
import { causeOf } from './reasons.js';

function summaryOf({ answer, reasons, copies }: DrainReadiness): [headline: string, detail: string] {
  const causes = (mark: Mark): string[] => [...new Set(reasons.filter((each) => each.mark === mark).map(causeOf))];
  const are = (names: string[]): string => `${listOf(names)} ${names.length === 1 ? 'is' : 'are'}`;
  switch (answer) {
    case 'drained':
      return ['Yes', 'It is cordoned and empty.'];
    case 'leaving':
      return ['Almost', `It is cordoned, and ${are(causes('leaving'))} still leaving.`];
    case 'held':
      return ['Not yet', `In the way: ${listOf(causes('held'))}.`];
    case 'pinned':
      return ['No', `${are(causes('pinned'))} pinned to it, so a drain cannot empty it.`];
    case 'free': {
      if (copies === 0) return ['Cordon it first', 'It is empty, but a copy may arrive until a drain cordons it.'];
      const gated = reasons.flatMap(({ gated, placement = '' }) => (gated ? placement : []));
      const unless = gated.length > 0 ? `, unless a health gate is closed for ${listOf(gated)}` : '';
      return ['Drain it first', `Its ${countOf(copies, 'copy', 'copies')} may go now. Nothing is in the way${unless}.`];
    }
  }
}

/** Without a current drain readiness this shows "Unknown", and never an older answer that may now be wrong. */
export function ReadinessSummary({ current, staleReason }: { current?: DrainReadiness; staleReason?: string }): VNode {
  const [headline, detail] = current ? summaryOf(current) : staleReason ? ['Unknown', staleReason] : ['Asking…', ''];
  return (
    <div class={`verdict ${current?.answer ?? 'unknown'}`} role="status">
      <StatusIcon of={current?.answer ?? 'unknown'} />
      <div>
        <small>Can I take it down now?</small>
        <strong>{headline}</strong>
        <p>{detail}</p>
      </div>
    </div>
  );
}
