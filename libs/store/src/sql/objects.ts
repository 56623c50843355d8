import { setImmediate } from 'node:timers/promises';
import { ApiError } from '#api/errors';
import { isRecord, keyOf, type Stored } from '#api/object';
import type { Backend, Contents, Write } from '../local/backend.js';
import { mapWithPauses } from '../local/pauses.js';
import { forRows, type Connection } from './connection.js';
import { COUNTERS, OBJECTS, type ObjectRow } from './entities.js';

const VERSION = 'resourceVersion';

function objectOf({ kind, key, body }: ObjectRow): Stored {
  try {
    const object = JSON.parse(body) as Stored;
    if (isRecord(object.metadata)) return object;
  } catch {
    // Reported below.
  }
  // Starting without it could drop a budget.
  throw new ApiError('Invalid', `the database's copy of ${kind} "${key}" is damaged; restore it from a backup`);
}

/** Embedded mode's objects, one row each. */
export class SqlBackend implements Backend {
  constructor(private readonly connection: Connection) {}

  load(): Promise<Contents> {
    return this.connection.run(async (runner) => {
      const rows = (await runner.query(`SELECT kind, key, body FROM ${OBJECTS}`)) as ObjectRow[];
      const counter = await runner.manager.findOneBy<{ name: string; value: number }>(COUNTERS, { name: VERSION });
      return { objects: rows.map(objectOf), version: counter?.value ?? 1 };
    });
  }

  pause(): Promise<void> {
    return setImmediate();
  }

  async commit(writes: readonly Write[], version: number): Promise<void> {
    const latest = new Map<string, Write>();
    await mapWithPauses(this, writes, (write) =>
      latest.set(`${write.object.kind} ${keyOf(write.object.metadata)}`, write),
    );
    const put: string[][] = [];
    const gone: string[][] = [];
    await mapWithPauses(this, latest.values(), ({ type, object }) => {
      if (type === 'Put') put.push([object.kind, keyOf(object.metadata), JSON.stringify(object)]);
      else gone.push([object.kind, keyOf(object.metadata)]);
    });
    return this.connection.transaction(async (runner) => {
      const upsert = 'ON CONFLICT (kind, key) DO UPDATE SET body = excluded.body';
      await forRows(runner, put, (values) => `INSERT INTO ${OBJECTS} (kind, key, body) VALUES ${values} ${upsert}`);
      // Without the SELECT, SQLite scans the whole table.
      const among = (values: string): string => `(kind, key) IN (SELECT column1, column2 FROM (VALUES ${values}))`;
      await forRows(runner, gone, (values) => `DELETE FROM ${OBJECTS} WHERE ${among(values)}`);
      await runner.query(`INSERT OR REPLACE INTO ${COUNTERS} (name, value) VALUES (?, ?)`, [VERSION, version]);
    });
  }
}
