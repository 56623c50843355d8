import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Plan } from '#api/drain-plan';
import type { DrainSpec } from '#api/kinds/drain';
import type { Answer } from '#api/overview';
import { planDrain, startDrain } from '../api/drain-requests.js';
import { ActionButton } from '../components/action-button.js';
import { PlanPreview } from './plan-preview.js';

interface Props {
  cluster: string;
  /** The cluster's drain readiness, if it is known. The previewed plan is hidden when this changes. */
  answer?: Answer;
  onStarted: () => void;
}

/** A drain can be started only after its plan was previewed, and with the same settings. */
export function NewDrain({ cluster, answer, onStarted }: Props): VNode {
  const [keepPinned, setKeepPinned] = useState(false);
  const [reason, setReason] = useState('');
  const [planned, setPlanned] = useState<{ plan: Plan; keepPinned: boolean; answer?: Answer }>();
  const plan = planned?.keepPinned === keepPinned && answer && planned.answer === answer ? planned.plan : undefined;
  const spec: DrainSpec = { clusterNames: [cluster], ...(keepPinned && { keep: { pinned: true } }) };

  const preview = async (): Promise<void> => setPlanned({ plan: await planDrain(spec), keepPinned, answer });
  const start = async (): Promise<void> => {
    await startDrain({ ...spec, reason: reason.trim() || undefined });
    setPlanned(undefined);
    onStarted();
  };
  return (
    <div class="new-drain">
      {(answer === 'pinned' || keepPinned) && (
        <label class="check">
          <input type="checkbox" checked={keepPinned} onChange={() => setKeepPinned(!keepPinned)} />
          Let pinned placements stay
        </label>
      )}
      <div class="actions">
        <ActionButton run={preview} class={plan ? '' : 'primary'}>
          {plan ? 'Preview again' : 'Preview the drain'}
        </ActionButton>
      </div>
      {plan && (
        <>
          <PlanPreview plan={plan} />
          <form class="actions" onSubmit={(event) => event.preventDefault()}>
            <input
              aria-label="Reason"
              placeholder="Reason, for the history"
              maxLength={1024}
              value={reason}
              onInput={({ currentTarget }) => setReason(currentTarget.value)}
            />
            <ActionButton run={start} class="primary" submits>
              {plan.finishes ? 'Start drain' : 'Start anyway'}
            </ActionButton>
          </form>
        </>
      )}
    </div>
  );
}
