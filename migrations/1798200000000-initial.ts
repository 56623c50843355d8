import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';

export class Initial implements MigrationInterface {
  readonly name = 'Initial1798200000000';

  async up(runner: QueryRunner): Promise<void> {
    // SQLite counts only in a column that is declared "integer", which holds 64 bits there.
    const serial = runner.connection.options.type === 'sqlite' ? 'integer' : 'bigint';
    const objects = new Table({
      name: 'unmoor_objects',
      columns: [
        { name: 'kind', type: 'text', isPrimary: true },
        { name: 'key', type: 'text', isPrimary: true },
        { name: 'body', type: 'text' },
      ],
    });
    const counters = new Table({
      name: 'unmoor_counters',
      columns: [
        { name: 'name', type: 'text', isPrimary: true },
        { name: 'value', type: 'bigint' },
      ],
    });
    const history = new Table({
      name: 'unmoor_history',
      columns: [
        { name: 'seq', type: serial, isPrimary: true, isGenerated: true, generationStrategy: 'increment' },
        { name: 'id', type: 'text' },
        { name: 'at_ms', type: 'bigint' },
        { name: 'kind', type: 'text' },
        { name: 'name', type: 'text' },
        { name: 'placement', type: 'text', isNullable: true },
        { name: 'cluster', type: 'text', isNullable: true },
        { name: 'body', type: 'text' },
      ],
      indices: [
        { name: 'unmoor_history_id', columnNames: ['id'], isUnique: true },
        { name: 'unmoor_history_time', columnNames: ['at_ms', 'seq'] },
        ...['kind', 'name', 'placement', 'cluster'].map((column) => ({
          name: `unmoor_history_${column}`,
          columnNames: [column, 'at_ms', 'seq'],
        })),
      ],
    });
    for (const table of [objects, counters, history]) await runner.createTable(table);
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const table of ['unmoor_history', 'unmoor_counters', 'unmoor_objects']) await runner.dropTable(table);
  }
}
