import type { Condition } from './kinds/condition.js';
import { timestampToSecond } from './object.js';

export interface ConditionInput {
  type: string;
  holds: boolean;
  reason: string;
  message: string;
}

/** Builds standard conditions. Each keeps its `lastTransitionTime` unless its status has changed. */
export function conditionsOf(
  inputs: readonly ConditionInput[],
  object: { metadata: { generation: number }; status?: { conditions?: Condition[] } },
  nowMs: number,
): Condition[] {
  return inputs.map(({ type, holds, reason, message }) => {
    const status = holds ? 'True' : 'False';
    const before = object.status?.conditions?.find((old) => old.type === type && old.status === status);
    const lastTransitionTime = before?.lastTransitionTime ?? timestampToSecond(nowMs);
    return { type, status, reason, message, observedGeneration: object.metadata.generation, lastTransitionTime };
  });
}
