import type { UnmoorClient } from '#api/unmoor-client';
import { MAX_HISTORY_PAGE_SIZE, type HistoryEntry, type HistoryQuery } from '#api/history';

export interface HistoryPart {
  items: HistoryEntry[];
  isFirst: boolean;
  /** Older entries may match too. */
  hasMore: boolean;
}

/** Yields every match, or the newest `limit`, a page at a time. There is at least one page, which may be empty. */
export async function* historyPages(
  client: Pick<UnmoorClient, 'history'>,
  query: HistoryQuery,
): AsyncGenerator<HistoryPart> {
  let { next, limit: wanted = Infinity } = query;
  const limit = Math.min(MAX_HISTORY_PAGE_SIZE, wanted);
  for (let isFirst = true; isFirst || (next && wanted > 0); isFirst = false) {
    const page = await client.history({ ...query, limit, next });
    yield { items: page.items.slice(0, wanted), isFirst, hasMore: Boolean(page.next) || page.items.length > wanted };
    next = page.next;
    wanted -= page.items.length;
  }
}
