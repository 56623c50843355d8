import { clearScreenDown, moveCursor } from 'node:readline';
import { sanitize, styled, type Style } from './print.js';
import { widthOf } from './width.js';

export type Span = string | { text: string; style: Style | undefined };
export type Line = readonly Span[];

export interface Size {
  columns: number;
  rows: number;
}

const FRAME_MS = 50;
const graphemes = new Intl.Segmenter();

/** Shortens the text to the width, with an ellipsis, and never splits a character. */
function truncate(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let kept = '';
  for (const { segment } of graphemes.segment(text)) {
    if (widthOf(kept + segment) >= width) break;
    kept += segment;
  }
  return width > 0 ? `${kept}…` : '';
}

/** Wraps the text at spaces. A word that is too long gets a line to itself. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of sanitize(text).split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && widthOf(`${last} ${word}`) <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** The last lines of the terminal, on stderr, redrawn in place. They are cut to fit, so they can always be erased. */
export class Screen {
  private readonly stream = process.stderr;
  private drawnWidths: number[] = [];
  private redrawTimer?: NodeJS.Timeout;
  private isClosed = false;

  constructor(private readonly render: (size: Size) => Line[]) {
    this.stream.on('resize', this.refresh);
  }

  readonly refresh = (): void => {
    if (!this.isClosed) this.redrawTimer ??= setTimeout(() => this.draw(), FRAME_MS);
  };

  /** Prints a permanent line above the lines that are redrawn. */
  log(text: string): void {
    this.erase();
    this.stream.write(`${sanitize(text)}\n`);
    this.refresh();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.redrawTimer);
    this.stream.off('resize', this.refresh);
    this.erase();
  }

  /** A terminal may report no size. One column and one row are left for the cursor. */
  private size(): Size {
    return { columns: Math.max(1, (this.stream.columns || 80) - 1), rows: Math.max(1, (this.stream.rows || 24) - 1) };
  }

  private draw(): void {
    this.redrawTimer = undefined;
    const size = this.size();
    const lines = this.render(size)
      .slice(0, size.rows)
      .map((line) => this.fit(line, size.columns));
    this.stream.cork();
    this.erase();
    this.stream.write(lines.map(({ text }) => `${text}\n`).join(''));
    this.stream.uncork();
    this.drawnWidths = lines.map(({ width }) => width);
  }

  private fit(line: Line, columns: number): { text: string; width: number } {
    const fitted = { text: '', width: 0 };
    for (const span of line) {
      const { text, style } = typeof span === 'string' ? { text: span, style: undefined } : span;
      const kept = truncate(sanitize(text), columns - fitted.width);
      fitted.text += styled(style, kept, this.stream);
      fitted.width += widthOf(kept);
    }
    return fitted;
  }

  private erase(): void {
    if (this.drawnWidths.length === 0) return;
    // If the terminal was narrowed after the lines were drawn, it has wrapped them onto more rows.
    const columns = this.size().columns + 1;
    const rows = this.drawnWidths.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / columns)), 0);
    this.stream.write('\r');
    moveCursor(this.stream, 0, -rows);
    clearScreenDown(this.stream);
    this.drawnWidths = [];
  }
}
