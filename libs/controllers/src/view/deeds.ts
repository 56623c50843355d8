import type { ClusterDrain, DrainStatus } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import type { Stored } from '#api/object';
import type { MemberFacts } from '#fleet/member';
import type { PodVerdict } from '#fleet/pods/admit';
import type { PodBudget } from '#fleet/pods/budget';

export const EVENT_OUTCOMES = ['written', 'duplicate', 'failed', 'dropped'] as const;
export type EventOutcome = (typeof EVENT_OUTCOMES)[number];

export interface PodReview {
  readonly cluster: string;
  readonly namespace: string;
  readonly name: string;
  /** Unset if the pod could not be read. */
  readonly uid?: string;
  /** The one that answered. */
  readonly budget?: PodBudget;
  readonly verdict: PodVerdict;
}

/** What this hub itself has done. */
export interface Deeds {
  /** It moved an eviction to a new phase or code. */
  decided: [Stored<ClusterEviction>];
  /** The API server refused a delete that it had granted. */
  troubled: [Stored<ClusterEviction>];
  /** It wrote a drain's status. */
  advanced: [drain: Stored<ClusterDrain>, before: DrainStatus | undefined];
  /** It answered a member about a pod, other than for a dry run. */
  reviewed: [PodReview];
  /** It has ended a round for a placement, or answered about a pod, well or badly. */
  timed: [work: 'round' | 'pod', durationMs: number];
  /** It has seen that a member's heartbeat is too old. */
  wentSilent: [MemberFacts];
  /** It is done with a Kubernetes Event. */
  event: [EventOutcome];
}
