import type { Condition } from '#api/kinds/condition';
import { keyOf, type Stored } from '#api/object';
import type { UpdateRun } from './kinds.js';

/** A staged update run that is rolling a placement out. It fails for good if the placement's clusters change. */
export interface ActiveUpdateRun {
  /** As name or namespace/name. */
  readonly key: string;
  readonly placement: string;
}

/** Undefined for a run that has ended, is only initialized, or has stopped. */
export function readActiveUpdateRun({ metadata, spec, status }: Stored<UpdateRun>): ActiveUpdateRun | undefined {
  const condition = (type: string): Condition | undefined => status?.conditions?.find((each) => each.type === type);
  const [succeeded, progressing] = [condition('Succeeded'), condition('Progressing')];
  const hasEnded = (succeeded && succeeded.status !== 'Unknown') || condition('Initialized')?.status === 'False';
  // A run that is told to stop first finishes the clusters that it has begun.
  const hasStopped = spec.state === 'Stop' && (!progressing || progressing.reason === 'UpdateRunStopped');
  if (hasEnded || hasStopped || spec.state === 'Initialize' || metadata.deletionTimestamp) return undefined;
  return { key: keyOf(metadata), placement: keyOf({ name: spec.placementName, namespace: metadata.namespace }) };
}
