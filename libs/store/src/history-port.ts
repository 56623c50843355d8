import type { HistoryEntry, HistoryPage, HistoryQuery } from '#api/history';

export interface History {
  /** Ignores an entry whose id it already holds. */
  append(entries: readonly HistoryEntry[]): Promise<void>;
  query(query: HistoryQuery): Promise<HistoryPage>;
  /** Deletes entries older than the time, and says how many. */
  prune(beforeMs: number): Promise<number>;
}
