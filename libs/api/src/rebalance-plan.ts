import type { Code } from './codes.js';
import type { LabelSelector } from './kinds/label-selector.js';

export interface RebalanceScope {
  /** The clusters among which copies may move. Unset selects all. */
  clusterSelector?: LabelSelector;
  /** The placements whose copies are counted and moved. Unset selects every PickN placement. */
  placementSelector?: LabelSelector;
}

export interface PlannedMove {
  /** As name or namespace/name. */
  placement: string;
  from: string;
  to: string;
  /** The moves of one wave can run together, once those of the waves before have ended. The first is 1. */
  wave: number;
}

/** A copy whose move would even the clusters out further, but would be refused now. */
export interface HeldCopy {
  placement: string;
  cluster: string;
  code: Code;
  message: string;
}

export interface ClusterLoad {
  name: string;
  /** How many of the selected copies it holds now, and after the moves. */
  before: number;
  after: number;
  /** Set if no copy moves to it or from it: why, completing "it …". */
  skipped?: string;
}

/** The moves that would even out the PickN copies. Each is carried out by a ClusterEviction with `toClusterName`. */
export interface RebalancePlan {
  clusters: ClusterLoad[];
  moves: PlannedMove[];
  held: HeldCopy[];
}
