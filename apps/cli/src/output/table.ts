import stringWidth from 'string-width';
import { inert, print, styled, type Style } from './terminal.js';

export type Cell = string | number | undefined | { text: string; style: Style | undefined };

const GAP = 3;

const WORDS: Record<Exclude<Style, 'bold' | 'dim' | 'prompt'>, readonly string[]> = {
  good: ['Evicted', 'WouldEvict', 'Healthy', 'available', 'Drained', 'Cordoned'],
  waiting: [
    'Pending',
    'Waiting',
    'Evicting',
    'Leaving',
    'Cancelled',
    'warning',
    'Cordoning',
    'Draining',
    'AwaitingUncordon',
    'Paused',
  ],
  bad: ['Blocked', 'Invalid', 'Unhealthy', 'Silent', 'Gone', 'error', 'Failed'],
};

export function styleOf(word: string): Style | undefined {
  return (['good', 'waiting', 'bad'] as const).find((style) => WORDS[style].includes(word));
}

/** A phase, a health or a severity, in its colour. */
export function toned(text: string): Cell {
  return { text, style: styleOf(text) };
}

export function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

/** Aligned columns. Rows that are added later keep to the widths so far. */
export class Table {
  private readonly widths: number[] = [];
  private started = false;

  constructor(private readonly headings: readonly string[]) {}

  add(rows: readonly (readonly Cell[])[]): void {
    if (rows.length === 0) return;
    const heading = this.headings.map((text): Cell => ({ text: text.toUpperCase(), style: 'bold' }));
    const all = (this.started ? rows : [heading, ...rows]).map((row) => row.map(shown));
    this.started = true;
    for (const row of all) row.forEach(({ width }, i) => (this.widths[i] = Math.max(this.widths[i] ?? 0, width)));
    const lines = all.map((row) =>
      row.map(
        ({ text, width }, i) => text + ' '.repeat(i === row.length - 1 ? 0 : (this.widths[i] ?? 0) - width + GAP),
      ),
    );
    print(lines.map((cells) => cells.join('').trimEnd()).join('\n'));
  }
}

function shown(cell: Cell): { text: string; width: number } {
  const text = inert(typeof cell === 'object' ? cell.text : String(cell ?? '-'));
  return { text: styled(typeof cell === 'object' ? cell.style : undefined, text), width: widthOf(text) };
}

export function printTable(headings: readonly string[], rows: readonly (readonly Cell[])[]): void {
  new Table(headings).add(rows);
}

/** As kubectl writes it: 45s, 12m, 5h, 3d. */
export function ageOf(time: string): string {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86_400)}d`;
}
