import { print, sanitize, styled, type Style } from './print.js';
import { widthOf } from './width.js';

export type Cell = string | number | undefined | { text: string; style: Style | undefined };

const GAP = 3;

/** Prints aligned columns. Rows can be added later, as by `get --watch`, and a column then never gets narrower. */
export class Table {
  private readonly widths: number[] = [];

  constructor(private readonly headings: readonly string[]) {}

  add(rows: readonly (readonly Cell[])[]): void {
    if (rows.length === 0) return;
    const heading = this.headings.map((text): Cell => ({ text: text.toUpperCase(), style: 'bold' }));
    const all = (this.widths.length > 0 ? rows : [heading, ...rows]).map((row) => row.map(renderCell));
    for (const row of all) row.forEach(({ width }, i) => (this.widths[i] = Math.max(this.widths[i] ?? 0, width)));
    const lines = all.map((row) =>
      row.map(
        ({ text, width }, i) => text + ' '.repeat(i === row.length - 1 ? 0 : (this.widths[i] ?? 0) - width + GAP),
      ),
    );
    print(lines.map((cells) => cells.join('').trimEnd()).join('\n'));
  }
}

function renderCell(cell: Cell): { text: string; width: number } {
  const text = sanitize(typeof cell === 'object' ? cell.text : String(cell ?? '-'));
  return { text: styled(typeof cell === 'object' ? cell.style : undefined, text), width: widthOf(text) };
}

export function printTable(headings: readonly string[], rows: readonly (readonly Cell[])[]): void {
  new Table(headings).add(rows);
}
