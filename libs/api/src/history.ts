import type { BudgetStanding } from './kinds/eviction.js';

/** One thing that happened: a decision on an eviction, a budget edit, a cordon or a step of a drain. */
export interface HistoryEntry {
  /** The same event always has the same id, so recording it twice, or from two hubs, stores it once. */
  id: string;
  at: string;
  /** The object it happened to. */
  kind: string;
  name: string;
  namespace?: string;
  /** The phase of an eviction or drain, or Cancelled, Created, Changed, Seen, Deleted, Cordoned or Uncordoned. */
  event: string;
  code?: string;
  message: string;
  /** As name or namespace/name. */
  placement?: string;
  cluster?: string;
  requestedBy?: string;
  reason?: string;
  budgets?: BudgetStanding[];
  /** A budget's spec after the edit. */
  spec?: object;
}

export interface HistoryQuery {
  placement?: string;
  cluster?: string;
  kind?: string;
  name?: string;
  /** An RFC 3339 time. */
  since?: string;
  limit?: number;
  next?: string;
}

export interface HistoryPage {
  /** Newest first. */
  items: HistoryEntry[];
  next?: string;
}
