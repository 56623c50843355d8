import { ApiError } from '#api/errors';
import { MAX_HISTORY_PAGE_SIZE, type HistoryEntry, type HistoryFilter, type HistoryPage } from '#api/history';
import { clip } from '#api/words';
import type { History } from '../history-port.js';
import { forRows, type Connection, type Value } from './connection.js';
import { HISTORY, HISTORY_FILTERS, type HistoryRow } from './entities.js';

const DEFAULT_PAGE_SIZE = 100;
const PRUNE_BATCH = 5000;

/** PostgreSQL holds no NUL in text. The body is JSON, which keeps it escaped. */
function textOf(text: string | undefined): Value {
  return text?.replaceAll('\0', '\uFFFD') ?? null;
}

function msOf(field: string, time: string): number {
  const ms = Date.parse(time);
  if (!Number.isNaN(ms)) return ms;
  const given = JSON.stringify(clip(time, 80));
  throw new ApiError('Invalid', `${field} must be a time such as "2026-01-31T22:00:00Z", not ${given}`);
}

export class SqlHistory implements History {
  constructor(private readonly connection: Connection) {}

  async append(entries: readonly HistoryEntry[]): Promise<void> {
    if (entries.length === 0) return;
    const rows = entries.map((entry) => [
      textOf(entry.id),
      msOf('at', entry.at),
      ...HISTORY_FILTERS.map((column) => textOf(entry[column])),
      JSON.stringify(entry),
    ]);
    const into = `${HISTORY} (id, at_ms, ${HISTORY_FILTERS.join(', ')}, body)`;
    await this.connection.transaction((runner) =>
      forRows(runner, rows, (values) => `INSERT INTO ${into} VALUES ${values} ON CONFLICT (id) DO NOTHING`),
    );
  }

  /** A limit above the largest page size is lowered to it. */
  query(query: HistoryFilter): Promise<HistoryPage> {
    return this.connection.run(async (runner) => {
      const { since, next, limit = DEFAULT_PAGE_SIZE } = query;
      if (!Number.isInteger(limit) || limit < 1) throw new ApiError('Invalid', 'limit must be 1 or more');
      const size = Math.min(limit, MAX_HISTORY_PAGE_SIZE);
      const select = runner.manager.createQueryBuilder<HistoryRow>(HISTORY, 'entry');
      for (const column of HISTORY_FILTERS) {
        const values = [(column === 'kind' ? query.kinds : query[column]) ?? []].flat().map(textOf);
        if (values.length > 0) select.andWhere(`entry.${column} IN (:...${column})`, { [column]: values });
      }
      if (since !== undefined) select.andWhere('entry.atMs >= :sinceMs', { sinceMs: msOf('since', since) });
      if (next) {
        const [, atMs, seq] = /^(-?\d{1,16})_(\d{1,16})$/.exec(next) ?? [];
        if (!atMs) throw new ApiError('Invalid', 'next must be the value that the page before gave');
        select.andWhere('(entry.atMs, entry.seq) < (:atMs, :seq)', { atMs: Number(atMs), seq: Number(seq) });
      }
      select.orderBy({ 'entry.atMs': 'DESC', 'entry.seq': 'DESC' }).limit(size + 1);
      const rows = await select.getMany();
      const last = rows.length > size ? rows[size - 1] : undefined;
      const items = rows.slice(0, size).map(({ body }) => JSON.parse(body) as HistoryEntry);
      return { items, ...(last && { next: `${last.atMs}_${last.seq}` }) };
    });
  }

  /** Deletes in batches, so that other writes can run in between. */
  async prune(beforeMs: number): Promise<number> {
    const before = this.connection.source.driver.createParameter('', 0);
    const old = `SELECT seq FROM ${HISTORY} WHERE at_ms < ${before} LIMIT ${PRUNE_BATCH}`;
    for (let total = 0; ;) {
      const { affected = 0 } = await this.connection.run((runner) =>
        runner.query(`DELETE FROM ${HISTORY} WHERE seq IN (${old})`, [Math.ceil(beforeMs)], true),
      );
      total += affected;
      if (affected < PRUNE_BATCH) return total;
    }
  }
}
