// Turns bytes into plain values. JSON is valid YAML, so one parser reads both and they get the same checks.
import { constructFromEvents, CORE_SCHEMA, mergeTag, parseEvents, YAMLException, type Event } from 'js-yaml';
import { messageOf } from '#api/errors';
import { clip } from '#api/words';
import { MAX_ALIAS_GROWTH, MAX_DEPTH, MAX_DOCUMENT_ALIASES, MAX_DOCUMENT_VALUES } from './limits.js';

/** Text that cannot be read as values. */
export class ParseError extends Error {
  constructor(
    message: string,
    readonly offset?: number,
  ) {
    super(message);
  }
}

/** A part of a file that is parsed on its own, so that memory use depends on the largest document, not the file. */
export interface Chunk {
  text: string;
  offset: number;
}

/** The first two bytes give the encoding, as in section 5.2 of the YAML spec, so UTF-16 needs no byte order mark. */
export function decode(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const wide = first === 0xff || second === 0 ? 'utf-16le' : first === 0xfe || first === 0 ? 'utf-16be' : undefined;
  try {
    return new TextDecoder(wide ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new ParseError('this is not UTF-8 or UTF-16 text; save it as UTF-8');
  }
}

const DOCUMENT_START = /(?<=^|[\r\n])\uFEFF?(?:%[^\r\n]{0,200}\r?\n){0,8}---(?=\s|$)/g;

export function* chunksOf(text: string): Generator<Chunk> {
  let offset = 0;
  for (const end of jsonEnds(text) ?? yamlEnds(text)) {
    yield { text: text.slice(offset, end), offset };
    offset = end;
  }
}

function* yamlEnds(text: string): Generator<number> {
  for (const { index } of text.matchAll(DOCUMENT_START)) yield index;
  yield text.length;
}

/** Where each value ends, if the text is nothing but JSON objects and arrays, one after another. */
function jsonEnds(text: string): number[] | undefined {
  const ends: number[] = [];
  let [depth, quoted] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (quoted) {
      if (char === '\\') at++;
      else quoted = char !== '"';
    } else if (char === '{' || char === '[') depth++;
    else if (depth === 0 && char.trim() !== '') return undefined;
    else if (char === '"') quoted = true;
    else if ((char === '}' || char === ']') && --depth === 0) ends.push(at + 1);
  }
  return depth === 0 ? ends : [...ends, text.length];
}

const SCHEMA = CORE_SCHEMA.withTags(mergeTag);

export function eventsOf({ text }: Chunk): Event[] {
  return parseEvents(text, { maxDepth: MAX_DEPTH });
}

export function valuesOf(chunk: Chunk): unknown[] {
  if (hasTooManyValues(chunk.text)) {
    const fix = 'split it into several documents, or write the fleet with `unmoor snapshot`';
    throw new ParseError(
      `one document may hold ${MAX_DOCUMENT_VALUES.toLocaleString('en')} values; ${fix}`,
      chunk.offset,
    );
  }
  try {
    const limits = { maxAliases: MAX_DOCUMENT_ALIASES, maxTotalMergeKeys: MAX_ALIAS_GROWTH / 32 };
    return constructFromEvents(eventsOf(chunk), { source: chunk.text, schema: SCHEMA, ...limits });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw new ParseError(messageOf(error), chunk.offset);
    const position = error.mark?.position ?? 0;
    throw new ParseError(explain(error.reason, chunk.text, position), chunk.offset + position);
  }
}

/** Counts the marks that start a value, which is far cheaper than parsing. */
function hasTooManyValues(text: string): boolean {
  if (text.length < MAX_DOCUMENT_VALUES) return false;
  const marks = /[[,]\s*(?:"[^"\n]{0,300}":)?|[-:?]\s/g;
  let count = 0;
  while (count <= MAX_DOCUMENT_VALUES && marks.test(text)) count++;
  return count > MAX_DOCUMENT_VALUES;
}

/** Text that is pasted along from a web page or a template. The parser's own message would not point to it. */
const PASTE_HINTS: readonly [RegExp, string][] = [
  [/^```/m, 'remove the ``` lines'],
  [/(^|:)\u00A0/m, 'replace the no-break spaces in this document with plain ones'],
  [/^ *\/\//m, 'a comment starts with #, not //'],
  [/\{\{/, 'if this is a template, render it first'],
];

function explain(reason: string, text: string, position: number): string {
  if (reason.includes('duplicated mapping key')) {
    const key = /^["']?([^"':\r\n]*)/.exec(text.slice(position, position + 100))?.[1] ?? '';
    return `the key "${key}" appears twice; keep one, or put --- between two objects`;
  }
  if (reason.includes('maxDepth')) return `values are nested more than ${MAX_DEPTH} deep; flatten them`;
  if (/maxAliases|maxTotalMergeKeys/.test(reason)) return 'there are too many aliases in one document; split it';
  const [, fix = 'check the indentation, quotes and brackets there'] =
    PASTE_HINTS.find(([sign]) => sign.test(text)) ?? [];
  return `cannot be read as YAML or JSON: ${clip(reason, 200)}; ${fix}`;
}
