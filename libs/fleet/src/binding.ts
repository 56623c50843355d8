import type { Condition } from '#api/kinds/condition';
import { keyOf, labelOf, type Stored } from '#api/object';
import type { Copy } from '#engine/snapshot';
import { PLACEMENT_LABEL, PREVIOUS_STATE_ANNOTATION, type Binding } from './kinds.js';

export interface BindingFacts extends Omit<Copy, 'host'> {
  readonly namespace?: string;
  /** The placement's key. Unset if the binding does not name one. */
  readonly placement?: string;
  /** Deleting it is not the end: something must clean up first. */
  readonly hasFinalizers: boolean;
  readonly deletion?: { readonly sinceMs: number; readonly finalizers: readonly string[] };
}

const STEPS = ['Overridden', 'WorkSynchronized', 'Applied'];
const UNDER_WAY = ['OverriddenPending', 'WorkNotSynchronizedYet', 'ApplyPending', 'ResourceNotAvailableYet'];
/** A copy that is merely starting says Available=False too. */
const TIME_TO_START_MS = 10 * 60_000;

export function readBinding({ metadata, spec, status }: Stored<Binding>): BindingFacts {
  const { name, namespace, uid, resourceVersion, labels, annotations, deletionTimestamp, finalizers = [] } = metadata;
  const current = (type: string): Condition | undefined =>
    status?.conditions?.find((each) => each.type === type && each.observedGeneration === metadata.generation);
  const failing = (type: string): Condition | undefined => {
    const condition = current(type);
    return condition?.status === 'False' && !UNDER_WAY.includes(condition.reason ?? '') ? condition : undefined;
  };
  const sinceMs = (condition: Condition): number =>
    Date.parse(condition.lastTransitionTime ?? metadata.creationTimestamp);

  const available = current('Available');
  const [broken] = STEPS.flatMap((type) => failing(type) ?? []);
  const [unready, diff] = [failing('Available'), current('DiffReported')];
  const wasBound = spec.state === 'Unscheduled' && labelOf(annotations, PREVIOUS_STATE_ANNOTATION) === 'Bound';
  const placed = spec.state === 'Bound' || wasBound;
  const owner = labelOf(labels, PLACEMENT_LABEL);

  let trouble = placed ? 'not available' : 'not placed yet';
  if (broken) trouble = `failing with ${broken.reason ?? `${broken.type}=False`}`;
  else if (diff) trouble = 'only reporting a diff';

  return {
    name,
    namespace,
    uid,
    version: resourceVersion,
    placement: owner ? keyOf({ name: owner, namespace }) : undefined,
    slot: spec.targetCluster,
    leaving: deletionTimestamp !== undefined,
    hasFinalizers: finalizers.length > 0,
    deletion: deletionTimestamp === undefined ? undefined : { sinceMs: Date.parse(deletionTimestamp), finalizers },
    placed,
    wanted: spec.state !== 'Unscheduled',
    servingSinceMs: available?.status === 'True' ? sinceMs(available) : undefined,
    failedAtMs: (broken ?? diff) ? 0 : unready && sinceMs(unready) + TIME_TO_START_MS,
    trouble,
  };
}
