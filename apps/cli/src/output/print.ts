// Data goes to stdout, and all else to stderr.
import { once } from 'node:events';
import { EXIT } from '../exit-codes.js';

/** Control characters, and those that reorder or break a line. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;

function escaped(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Turns untrusted text into one line that cannot move the cursor or restyle the terminal. */
export function sanitize(text: string): string {
  return text.replace(/[\t\r\n]+/g, ' ').replace(UNSAFE, escaped);
}

export function sanitizeLines(text: string): string {
  return text.replace(UNSAFE, (char) => (char === '\n' ? char : escaped(char)));
}

const STYLES = { bold: 1, dim: 2, good: 32, bad: 31, waiting: 33, prompt: 36 };
export type Style = keyof typeof STYLES;

export function styled(style: Style | undefined, text: string, stream: { isTTY?: boolean } = process.stdout): string {
  const plain = !stream.isTTY || Boolean(process.env.NO_COLOR) || process.env.TERM === 'dumb';
  return plain || !style ? text : `\x1b[${STYLES[style]}m${text}\x1b[0m`;
}

/** Prints to stdout. The caller must already have sanitized any untrusted text. */
export function print(...lines: string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** Writes to stdout unchanged, and waits while the reader is behind. */
export async function printRaw(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export function printJson(value: unknown): void {
  print(sanitizeLines(JSON.stringify(value, null, 2)));
}

/** Prints a line of progress or advice on stderr. */
export function note(text: string): void {
  process.stderr.write(`${sanitize(text)}\n`);
}

export function printError(text: string): void {
  const label = styled('bad', 'error:', process.stderr);
  process.stderr.write(`${label} ${sanitizeLines(text).replaceAll('\n', '\n       ')}\n`);
}

let mustFinish = false;

/** A command that prints between its writes calls this, so that a closed pipe does not end it half done. */
export function ignoreClosedPipe(): void {
  mustFinish = true;
}

/** A closed pipe, as after `| head`, ends the process quietly. Any other failure, such as a full disk, is an error. */
export function onOutputError(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') {
    printError(`cannot write the output: ${error.message}`);
    process.exit(EXIT.error);
  }
  if (!mustFinish) process.exit();
}
