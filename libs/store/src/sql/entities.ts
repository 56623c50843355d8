// The tables as the code expects them. Only migrations create them, and a test checks that the two agree.
import { EntitySchema } from 'typeorm';

export interface ObjectRow {
  kind: string;
  key: string;
  body: string;
}

export interface HistoryRow {
  /** PostgreSQL gives big integers as text. */
  seq: number | string;
  id: string;
  atMs: number | string;
  kind: string;
  name: string;
  placement?: string;
  cluster?: string;
  body: string;
}

export const OBJECTS = 'unmoor_objects';
export const COUNTERS = 'unmoor_counters';
export const HISTORY = 'unmoor_history';
export const MIGRATIONS_TABLE = 'unmoor_migrations';
export const HISTORY_FILTERS = ['kind', 'name', 'placement', 'cluster'] as const;

export function entitiesFor(dialect: 'sqlite' | 'postgres'): EntitySchema[] {
  return [
    new EntitySchema<ObjectRow>({
      name: OBJECTS,
      columns: { kind: { type: 'text', primary: true }, key: { type: 'text', primary: true }, body: { type: 'text' } },
    }),
    new EntitySchema({ name: COUNTERS, columns: { name: { type: 'text', primary: true }, value: { type: 'bigint' } } }),
    new EntitySchema<HistoryRow>({
      name: HISTORY,
      columns: {
        seq: { type: dialect === 'sqlite' ? 'integer' : 'bigint', primary: true, generated: 'increment' },
        id: { type: 'text' },
        atMs: { type: 'bigint', name: 'at_ms' },
        kind: { type: 'text' },
        name: { type: 'text' },
        placement: { type: 'text', nullable: true },
        cluster: { type: 'text', nullable: true },
        body: { type: 'text' },
      },
      indices: [
        { name: `${HISTORY}_id`, columns: ['id'], unique: true },
        { name: `${HISTORY}_time`, columns: ['atMs', 'seq'] },
        ...HISTORY_FILTERS.map((column) => ({ name: `${HISTORY}_${column}`, columns: [column, 'atMs', 'seq'] })),
      ],
    }),
  ];
}
