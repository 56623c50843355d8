import { MigrationExecutor } from 'typeorm';
import { ApiError } from '#api/errors';
import { MIGRATIONS } from '#migrations/index';
import type { Connection } from './connection.js';
import { entitiesFor, MIGRATIONS_TABLE } from './entities.js';

const ADVISORY_LOCK = 0x756e6d6f;

export function schemaOptions(dialect: 'sqlite' | 'postgres'): object {
  return { entities: entitiesFor(dialect), migrations: MIGRATIONS, migrationsTableName: MIGRATIONS_TABLE };
}

/** Runs in one transaction under a write lock, so that neither a crash nor a second replica leaves it half done. */
export function migrate(connection: Connection, label: string): Promise<void> {
  return connection.transaction(async (runner) => {
    if (!connection.isSqlite) await runner.query(`SELECT pg_advisory_xact_lock(${ADVISORY_LOCK})`);
    const executor = new MigrationExecutor(connection.source, runner);
    executor.transaction = 'none';
    const known = new Set(connection.source.migrations.map(({ name }) => name));
    const unknown = (await executor.getExecutedMigrations()).find(({ name }) => !known.has(name));
    if (unknown) {
      const cause = `the database ${label} was written by a newer unmoor (migration ${unknown.name})`;
      throw new ApiError('Invalid', `${cause}; upgrade unmoor, or give another database`);
    }
    await executor.executePendingMigrations();
  });
}
