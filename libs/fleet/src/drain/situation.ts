import type { Blocker, ClusterDrain, ClusterProgress, DrainSpec } from '#api/kinds/drain';
import type { Stored } from '#api/object';
import type { Fleet } from '../fleet.js';
import type { WorkList } from '../work.js';
import type { Resident } from './stance.js';

const DEFAULT_TIMEOUT_SECONDS = 3600;
/** How long the evictions that still wait on a dead member get, for replacements to come up. */
const DEAD_MEMBER_GRACE_MS = 30_000;

/** What the controller of a real drain has found out beyond the fleet's state. A plan has none of it. */
export interface Observations {
  /** By cluster: why the API server refused its last cordon. */
  readonly refusedCordons: ReadonlyMap<string, string>;
  /** By cluster. One whose Works have not been listed cannot be called drained. */
  readonly works: ReadonlyMap<string, WorkList>;
}

/** All that one step of a drain may look at. */
export interface Situation {
  readonly fleet: Fleet;
  readonly drain: Stored<ClusterDrain>;
  readonly spec: DrainSpec;
  readonly nowMs: number;
  readonly observed?: Observations;
}

export interface ClusterStanding {
  readonly progress: ClusterProgress;
  readonly blockers: readonly Blocker[];
  /** The bindings that should have an eviction now. */
  readonly evictable?: readonly Resident[];
  /** Its member is dead, so it cannot finish and holds no turn. */
  readonly doomed?: boolean;
  /** Only a list of its Works can tell how far it has come. */
  readonly needsWorks?: boolean;
  /** It has not come back into service in time, so the drain must pause. */
  readonly overdue?: boolean;
}

export function timeoutSecondsOf({ timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: DrainSpec): number {
  return timeoutSeconds;
}

/** When the cluster times out, and when it fails if its member is dead. */
export function deadlinesOf(
  spec: DrainSpec,
  progress: ClusterProgress,
): { timeoutAtMs: number; deadMemberAtMs: number } {
  const startMs = Date.parse(progress.cordonedAt ?? '') + (progress.pausedSeconds ?? 0) * 1000;
  return { timeoutAtMs: startMs + timeoutSecondsOf(spec) * 1000, deadMemberAtMs: startMs + DEAD_MEMBER_GRACE_MS };
}
