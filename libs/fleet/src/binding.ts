import type { Condition } from '#api/kinds/condition';
import { keyOf, labelOf, type Stored } from '#api/object';
import type { Copy } from '#engine/snapshot';
import { PLACEMENT_LABEL, PREVIOUS_STATE_ANNOTATION, type Binding } from './kinds.js';

export interface BindingFacts extends Omit<Copy, 'host' | 'dead' | 'minReadySeconds'> {
  readonly namespace?: string;
  readonly generation: number;
  /** The placement's key. Unset if the binding does not name one. */
  readonly placement?: string;
  /** It holds resources whose availability KubeFleet cannot track, and so said Available as soon as they were applied. */
  readonly untracked?: boolean;
  /** Deleting it is not the end: something must clean up first. */
  readonly hasFinalizers: boolean;
  readonly deletion?: { readonly sinceMs: number; readonly finalizers: readonly string[] };
}

/** The steps on the way to serving, in order. */
const STEPS = ['Overridden', 'WorkSynchronized', 'Applied', 'Available'];
const UNTRACKED_REASON = 'NotAllWorkAreAvailabilityTrackable';
/** An ordinary start or rollout reports the same conditions and reasons as a failure, so only time tells them apart. */
const FAILED_AFTER_MS = 10 * 60_000;

export function readBinding({ metadata, spec, status }: Stored<Binding>): BindingFacts {
  const {
    name,
    namespace,
    uid,
    generation,
    resourceVersion,
    labels,
    annotations,
    deletionTimestamp,
    finalizers = [],
  } = metadata;
  const current = (type: string): Condition | undefined =>
    status?.conditions?.find((each) => each.type === type && each.observedGeneration === generation);
  const sinceMs = (condition: Condition): number =>
    Date.parse(condition.lastTransitionTime ?? metadata.creationTimestamp);

  const available = current('Available');
  const serving = available?.status === 'True' ? available : undefined;
  const unmet = STEPS.map(current).find((condition) => condition?.status === 'False');
  const onlyDiffs = current('DiffReported') !== undefined;
  const wasBound = spec.state === 'Unscheduled' && labelOf(annotations, PREVIOUS_STATE_ANNOTATION) === 'Bound';
  const placed = spec.state === 'Bound' || wasBound;
  const owner = labelOf(labels, PLACEMENT_LABEL);

  let trouble = placed ? 'not available' : 'not placed yet';
  if (onlyDiffs) trouble = 'only reporting a diff';
  else if (unmet && unmet !== available) trouble = `not available, with ${unmet.reason ?? `${unmet.type}=False`}`;

  return {
    name,
    namespace,
    uid,
    generation,
    version: resourceVersion,
    placement: owner ? keyOf({ name: owner, namespace }) : undefined,
    slot: spec.targetCluster,
    leaving: deletionTimestamp !== undefined,
    hasFinalizers: finalizers.length > 0,
    deletion: deletionTimestamp === undefined ? undefined : { sinceMs: Date.parse(deletionTimestamp), finalizers },
    placed,
    wanted: spec.state !== 'Unscheduled',
    servingSinceMs: serving && sinceMs(serving),
    untracked: serving?.reason === UNTRACKED_REASON,
    mayServe: placed && !onlyDiffs,
    reportsFailure: onlyDiffs || unmet !== undefined,
    failedAtMs: serving ? undefined : onlyDiffs ? 0 : unmet && sinceMs(unmet) + FAILED_AFTER_MS,
    trouble,
  };
}

/** Whether the two versions show the same copy, at one generation, as both available or both not. */
export function isSameState(a: BindingFacts, b: BindingFacts): boolean {
  const isServing = ({ servingSinceMs }: BindingFacts): boolean => servingSinceMs !== undefined;
  return a.uid === b.uid && a.generation === b.generation && a.mayServe === b.mayServe && isServing(a) === isServing(b);
}

/**
 * KubeFleet resets a condition's time whenever it reconciles the binding, so that time is only the latest at which the
 * state can have begun. If this process has watched the same state for longer, its own clock counts.
 */
export function withOwnClock(binding: BindingFacts, previous: BindingFacts | undefined, nowMs: number): BindingFacts {
  const watched = previous && isSameState(previous, binding) ? previous : undefined;
  if (binding.servingSinceMs !== undefined) {
    const servingSinceMs = Math.min(binding.servingSinceMs, watched?.servingSinceMs ?? nowMs);
    return servingSinceMs === binding.servingSinceMs ? binding : { ...binding, servingSinceMs };
  }
  if (!binding.placed) return binding;
  return {
    ...binding,
    failedAtMs: Math.min(binding.failedAtMs ?? Infinity, watched?.failedAtMs ?? nowMs + FAILED_AFTER_MS),
  };
}
