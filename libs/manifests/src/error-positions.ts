// Finds the line numbers for error messages. This runs only on input that has already been refused.
import { EVENT_ID, getScalarValue } from 'js-yaml';
import { eventsOf, type Chunk } from './syntax.js';

export function lineAt(text: string, offset: number): number {
  const breaks = /\r\n?|\n/g;
  let line = 1;
  while (breaks.test(text) && breaks.lastIndex <= offset) line++;
  return line;
}

interface Frame {
  path: string;
  /** The next index of a list. A mapping has none. */
  index?: number;
  /** The path of a mapping's value, once its key has been read. */
  keyPath?: string;
}

/**
 * For each path, such as `[0].items[3].spec.force`, the offset of its key, or of the nearest parent that is written.
 * The first index counts the chunk's documents.
 */
export function offsetsOf(chunk: Chunk, paths: readonly string[]): number[] {
  const found = paths.map(() => chunk.offset);
  const visit = (path: string, offset: number): void =>
    paths.forEach((wanted, i) => {
      const leads = wanted.startsWith(path) && /^[.[]?$/.test(wanted.charAt(path.length));
      if (leads && offset >= 0) found[i] = chunk.offset + offset;
    });

  const stack: Frame[] = [];
  let documents = 0;
  for (const event of eventsOf(chunk)) {
    const parent = stack.at(-1);
    if (event.type === EVENT_ID.DOCUMENT) stack.push({ path: '', index: documents++ });
    else if (event.type === EVENT_ID.POP) stack.pop();
    else if (parent) {
      const isScalar = event.type === EVENT_ID.SCALAR;
      const offset = isScalar ? event.valueStart : 'start' in event ? event.start : event.anchorStart;
      let path = parent.keyPath;
      if (path === undefined) {
        if (parent.index !== undefined) path = `${parent.path}[${parent.index++}]`;
        else path = parent.keyPath = `${parent.path}.${isScalar ? getScalarValue(chunk.text, event) : '?'}`;
        visit(path, offset);
      } else parent.keyPath = undefined;
      if (event.type === EVENT_ID.MAPPING) stack.push({ path });
      if (event.type === EVENT_ID.SEQUENCE) stack.push({ path, index: 0 });
    }
  }
  return found;
}
