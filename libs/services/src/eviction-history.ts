import type { HistoryEntry, HistoryFilter, HistoryPage } from '#api/history';
import { EVICTION } from '#api/kind';
import { compareText } from '#api/words';
import { entryOfEviction } from '#fleet/history-entries';
import type { History } from '#store/history-port';
import { listAll, type Store } from '#store/port';

const FILTERS = ['placement', 'cluster', 'name'] as const;

/** For a client with no database: the latest decision on each eviction that still exists, as one page. */
export function historyFromEvictions(store: Store): Pick<History, 'query'> {
  return {
    async query(query: HistoryFilter): Promise<HistoryPage> {
      const sinceMs = query.since === undefined ? -Infinity : Date.parse(query.since);
      const matches = (entry: HistoryEntry): boolean =>
        Date.parse(entry.at) >= sinceMs &&
        (query.kinds?.includes(entry.kind) ?? true) &&
        FILTERS.every((name) => query[name] === undefined || query[name] === entry[name]);
      const entries = (await listAll(store, EVICTION)).flatMap((eviction) => entryOfEviction(eviction) ?? []);
      return { items: entries.filter(matches).sort((a, b) => compareText(b.at, a.at)) };
    },
  };
}
