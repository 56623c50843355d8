import type { DataSource, QueryRunner } from 'typeorm';
import { ApiError } from '#api/errors';

const MAX_QUEUED = 10_000;
// Well under either database's limit on the parameters of one statement.
const ROWS_PER_STATEMENT = 500;

export type Value = string | number | null;

/** An open database. Jobs run one at a time, since SQLite has one connection and two transactions on it would mix. */
export class Connection {
  private last: Promise<unknown> = Promise.resolve();
  private queued = 0;

  constructor(
    readonly source: DataSource,
    /** Turns a driver's error into a message for the user. */
    private readonly explain: (error: unknown) => ApiError,
    private readonly release?: () => Promise<void>,
  ) {}

  get isSqlite(): boolean {
    return this.source.options.type === 'sqlite';
  }

  run<R>(work: (runner: QueryRunner) => Promise<R>): Promise<R> {
    if (this.queued >= MAX_QUEUED) return Promise.reject(new ApiError('Unavailable', 'the database is too far behind'));
    this.queued++;
    const job = this.last.then(async () => {
      if (!this.source.isInitialized) throw new ApiError('Unavailable', 'the database is closed');
      const runner = this.source.createQueryRunner();
      try {
        return await work(runner);
      } catch (error) {
        throw error instanceof ApiError ? error : this.explain(error);
      } finally {
        await runner.release();
      }
    });
    const done = (): number => this.queued--;
    this.last = job.then(done, done);
    return job;
  }

  // TypeORM's own transactions lose count when SQLite rolls back by itself, as it does on a full disk.
  transaction<R>(work: (runner: QueryRunner) => Promise<R>): Promise<R> {
    return this.run(async (runner) => {
      await runner.query(this.isSqlite ? 'BEGIN IMMEDIATE' : 'BEGIN');
      try {
        const result = await work(runner);
        await runner.query('COMMIT');
        return result;
      } catch (error) {
        await runner.query('ROLLBACK').catch(() => undefined);
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    await this.last;
    if (!this.source.isInitialized) return;
    await this.source.destroy();
    await this.release?.();
  }
}

/** Runs a statement over any number of rows. It is given their placeholders: `(?, ?), (?, ?)`. */
export async function forRows(
  runner: QueryRunner,
  rows: readonly Value[][],
  statement: (values: string) => string,
): Promise<void> {
  const { driver } = runner.connection;
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    const some = rows.slice(start, start + ROWS_PER_STATEMENT);
    let index = 0;
    const values = some.map((row) => `(${row.map(() => driver.createParameter('', index++)).join(', ')})`);
    await runner.query(statement(values.join(', ')), some.flat());
  }
}
