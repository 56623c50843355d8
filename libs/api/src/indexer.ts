/** The value or values under which a row is found. Undefined leaves it out of the index. */
type IndexFunc<Row> = (row: Row) => string | readonly string[] | undefined;

function valuesOf<Row>(of: IndexFunc<Row>, row: Row | undefined): readonly string[] {
  const values = (row === undefined ? undefined : of(row)) ?? [];
  return typeof values === 'string' ? [values] : values;
}

/** Rows by key, which can also be looked up by the named indexes. */
export class Indexer<Row, Index extends string = never> {
  private readonly rows = new Map<string, Row>();
  private readonly indexes = new Map<Index, { of: IndexFunc<Row>; groups: Map<string, Map<string, Row>> }>();

  /** Changes with every write, so that what was worked out from the rows can be kept until then. */
  revision = 0;

  constructor(indexes: Record<Index, IndexFunc<Row>>) {
    for (const name of Object.keys(indexes) as Index[])
      this.indexes.set(name, { of: indexes[name], groups: new Map() });
  }

  get size(): number {
    return this.rows.size;
  }

  get(key: string): Row | undefined {
    return this.rows.get(key);
  }

  keys(): string[] {
    return [...this.rows.keys()];
  }

  entries(): [string, Row][] {
    return [...this.rows];
  }

  values(): IterableIterator<Row> {
    return this.rows.values();
  }

  by(index: Index, value: string): Row[] {
    return [...(this.indexes.get(index)?.groups.get(value)?.values() ?? [])];
  }

  count(index: Index, value: string): number {
    return this.indexes.get(index)?.groups.get(value)?.size ?? 0;
  }

  has(index: Index, value: string): boolean {
    return this.indexes.get(index)?.groups.has(value) ?? false;
  }

  /** The values that the index holds. */
  groups(index: Index): string[] {
    return [...(this.indexes.get(index)?.groups.keys() ?? [])];
  }

  /** Undefined removes the row. Gives the row that was there. */
  set(key: string, row: Row | undefined): Row | undefined {
    const old = this.rows.get(key);
    this.revision++;
    if (row === undefined) this.rows.delete(key);
    else this.rows.set(key, row);
    for (const { of, groups } of this.indexes.values()) {
      const values = valuesOf(of, row);
      for (const from of valuesOf(of, old)) {
        if (values.includes(from)) continue;
        groups.get(from)?.delete(key);
        if (groups.get(from)?.size === 0) groups.delete(from);
      }
      if (row === undefined) continue;
      for (const to of values) groups.set(to, (groups.get(to) ?? new Map<string, Row>()).set(key, row));
    }
    return old;
  }
}
