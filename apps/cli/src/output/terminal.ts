// Data goes to stdout, and all else to stderr.
import { once } from 'node:events';

/** Control characters, and those that reorder or break a line. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;

function escaped(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Users' text as one line that cannot move the cursor or restyle the terminal. */
export function inert(text: string): string {
  return text.replace(/[\t\r\n]+/g, ' ').replace(UNSAFE, escaped);
}

export function inertLines(text: string): string {
  return text.replace(UNSAFE, (char) => (char === '\n' ? char : escaped(char)));
}

const STYLES = { bold: 1, dim: 2, good: 32, bad: 31, waiting: 33, prompt: 36 };
export type Style = keyof typeof STYLES;

export function styled(style: Style | undefined, text: string, stream: { isTTY?: boolean } = process.stdout): string {
  const plain = !stream.isTTY || Boolean(process.env.NO_COLOR) || process.env.TERM === 'dumb';
  return plain || !style ? text : `\x1b[${STYLES[style]}m${text}\x1b[0m`;
}

/** For lines that are already inert. */
export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** At the reader's pace. */
export async function printRaw(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export function printJson(value: unknown): void {
  print(inertLines(JSON.stringify(value, null, 2)));
}

export function note(text: string): void {
  process.stderr.write(`${inert(text)}\n`);
}

export function complain(text: string): void {
  const label = styled('bad', 'error:', process.stderr);
  process.stderr.write(`${label} ${inertLines(text).replaceAll('\n', '\n       ')}\n`);
}
