// What the controller sends to its dashboard. They ship together, so this is not a public API. No decision reads it.
import type { ClusterAssessment, PlacementAssessment } from './assessment.js';
import type { BlockerCode } from './codes.js';
import type { DrainSpec, DrainStatus } from './kinds/drain.js';

/** What a drain could do with a copy now. A cell's mark considers that copy alone, and no other on its cluster. */
export type Mark = 'free' | 'held' | 'pinned' | 'leaving';

export interface Cell {
  cluster: string;
  mark: Mark;
  /** Set if the copy is not available, and completes "the copy is …". */
  down?: string;
}

export interface PlacementRow extends Omit<PlacementAssessment, 'placement' | 'budgets' | 'bindings'> {
  id: string;
  /** Whether any enforced budget applies. */
  guarded: boolean;
  /** The ids of the budgets that apply. */
  budgets: string[];
  cells: Cell[];
}

/** The answer to "can I take this cluster down now?". `drained` means cordoned and empty. */
export type Answer = Mark | 'drained';

export interface ClusterColumn extends Pick<ClusterAssessment, 'health' | 'cordoned'> {
  id: string;
  zone: string;
  answer: Answer;
  copies: number;
}

export interface Reason {
  /** Unset where the reason is the cluster's own, such as a member budget. */
  placement?: string;
  mark: Mark;
  code: BlockerCode;
  message: string;
  /** It may go only if a health gate, which has not been asked, is open. */
  gated?: true;
}

export interface DrainReadiness extends ClusterColumn {
  /** One for each copy, and for whatever else is in the way. Those in the way come first. */
  reasons: Reason[];
}

export interface BudgetRow {
  id: string;
  kind: string;
  /** As name or namespace/name. */
  name: string;
  unit: 'copies' | 'clusters' | 'pods';
  warnsOnly: boolean;
  /** How many placements it applies to. */
  placements?: number;
  /** The placement with the least headroom. The numbers below describe it. */
  tightest?: string;
  expected?: number;
  available?: number;
  required?: number;
  allowed?: number;
  /** Why it allows nothing. */
  refusal?: string;
}

export interface DrainRow extends Partial<
  Pick<DrainStatus, 'phase' | 'message' | 'clusters' | 'blockers' | 'shortfalls'>
> {
  id: string;
  uid: string;
  createdAt: string;
  spec: Pick<DrainSpec, 'paused' | 'force' | 'reason' | 'requestedBy'>;
}

export interface Rows {
  clusters: ClusterColumn;
  placements: PlacementRow;
  budgets: BudgetRow;
  drains: DrainRow;
}

export type Overview = { [Name in keyof Rows]: readonly Rows[Name][] };

export interface HubState {
  mode: 'embedded' | 'kubernetes';
  simulated: boolean;
  version: string;
  /** Unset where requests are not authenticated. */
  user?: string;
  /** Empty when the controller is ready. Otherwise the rows show the last known state. */
  problems: string[];
}

/** One event of the feed. Changes take effect together, at the next `hub`. */
export type Frame = { table: keyof Rows; put: Rows[keyof Rows][]; gone: string[] } | { hub: HubState };
