import type { HistoryEntry, HistoryPage, HistoryQuery } from '#api/history';
import { EVICTION } from '#api/kind';
import { compareText } from '#api/words';
import type { History } from '#store/history-port';
import { listAll, type Store } from '#store/port';
import { entryOfEviction } from '../history-entries.js';

const FILTERS = ['placement', 'cluster', 'kind', 'name'] as const;

/** For a client with no database: the latest decision on each eviction that still exists, as one page. */
export function standingHistory(store: Store): Pick<History, 'query'> {
  return {
    async query(query: HistoryQuery): Promise<HistoryPage> {
      const sinceMs = query.since === undefined ? -Infinity : Date.parse(query.since);
      const matches = (entry: HistoryEntry): boolean =>
        Date.parse(entry.at) >= sinceMs &&
        FILTERS.every((name) => query[name] === undefined || query[name] === entry[name]);
      const entries = (await listAll(store, EVICTION)).flatMap((eviction) => entryOfEviction(eviction) ?? []);
      return { items: entries.filter(matches).sort((a, b) => compareText(b.at, a.at)) };
    },
  };
}
