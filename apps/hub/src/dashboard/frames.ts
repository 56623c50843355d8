import { isDeepStrictEqual } from 'node:util';
import type { Frame, Overview, Rows } from '#api/overview';

/** A frame is written in one piece, so a large one would block the event loop. */
const ROWS_PER_FRAME = 200;

type Listed = readonly Rows[keyof Rows][];

/** The frames that bring a reader who has `before` up to `after`. */
export function* framesBetween(before: Partial<Overview>, after: Overview): Generator<Frame> {
  for (const table of Object.keys(after) as (keyof Rows)[]) {
    if (before[table] === after[table]) continue;
    const [oldRows = [], rows]: [Listed | undefined, Listed] = [before[table], after[table]];
    const old = new Map(oldRows.map((row) => [row.id, row]));
    const put = rows.filter((row) => !isDeepStrictEqual(old.get(row.id), row));
    for (const { id } of rows) old.delete(id);
    if (old.size > 0) yield { table, put: [], gone: [...old.keys()] };
    for (let at = 0; at < put.length; at += ROWS_PER_FRAME)
      yield { table, put: put.slice(at, at + ROWS_PER_FRAME), gone: [] };
  }
}
