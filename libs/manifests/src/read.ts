import { ApiError } from '#api/errors';
import { isRecord, keyOf } from '#api/object';
import type { Document } from '#api/operations';
import { clip } from '#api/words';
import { AliasLimit } from './alias-limit.js';
import { lineAt, offsetsOf } from './error-positions.js';
import { MAX_ERRORS, MAX_OBJECTS } from './limits.js';
import { checkManifest } from './manifest.js';
import { decode, chunksOf, ParseError, valuesOf, type Chunk } from './syntax.js';

export interface Input {
  /** What messages call it: a path, "stdin" or "request". */
  name: string;
  bytes: Uint8Array;
}

/** A parsed value that has yet to be validated, and where in the input it was found. */
interface Candidate {
  value: unknown;
  source: string;
  path: string;
}

/**
 * Every object of the inputs, validated, or an `Invalid` error with a line for each error.
 * `prepare` sees each object first, to fill in what a request's URL has already said.
 */
export function readDocuments(inputs: readonly Input[], prepare = (value: unknown): unknown => value): Document[] {
  const reader = new ManifestReader(prepare);
  for (const input of inputs) reader.add(input);
  const { documents, errors } = reader;
  if (errors.length >= MAX_ERRORS) errors.splice(MAX_ERRORS, Infinity, `stopped after ${MAX_ERRORS} faults`);
  if (errors.length > 0) throw new ApiError('Invalid', errors.join('\n'));
  if (documents.length > 0) return documents;
  throw new ApiError('Invalid', `${inputs.map(({ name }) => name).join(', ')}: there are no objects in it`);
}

class ManifestReader {
  readonly documents: Document[] = [];
  readonly errors: string[] = [];
  private readonly sources = new Map<string, string>();
  private readonly aliasLimit = new AliasLimit();

  constructor(private readonly prepare: (value: unknown) => unknown) {}

  add({ name, bytes }: Input): void {
    let text = '';
    let count = 0;
    try {
      text = decode(bytes);
      for (const chunk of chunksOf(text)) {
        if (this.errors.length >= MAX_ERRORS) return;
        this.aliasLimit.credit(chunk.text.length);
        const candidates = valuesOf(chunk).flatMap((value, index) => {
          if (value === null) return [];
          this.aliasLimit.charge(value);
          return unpack({ value, source: `${name}, document ${++count}`, path: `[${index}]` });
        });
        this.check(candidates, chunk, text);
      }
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      const line = error.offset === undefined ? '' : `, line ${lineAt(text, error.offset)}`;
      this.errors.push(`${name}${text && `, document ${count + 1}`}${line}: ${error.message}`);
    }
  }

  private check(candidates: readonly Candidate[], chunk: Chunk, text: string): void {
    if (this.documents.length + candidates.length > MAX_OBJECTS) {
      throw new ApiError('TooLarge', `one input may hold ${MAX_OBJECTS.toLocaleString('en')} objects; split it`);
    }
    const found: { candidate: Candidate; error: string }[] = [];
    for (const candidate of candidates) {
      if (found.length >= MAX_ERRORS) break;
      for (const error of this.accept(candidate).slice(0, MAX_ERRORS)) found.push({ candidate, error });
    }
    if (found.length === 0) return;
    const paths = found.map(({ candidate, error }) => `${candidate.path}.${/^[^\s:]*/.exec(error)?.[0] ?? ''}`);
    const offsets = offsetsOf(chunk, paths);
    found.forEach(({ candidate, error }, index) => {
      const line = lineAt(text, offsets[index] ?? chunk.offset);
      this.errors.push(`${candidate.source}${titleOf(candidate.value)}, line ${line}: ${error}`);
    });
  }

  /** Keeps the object, or returns its errors. */
  private accept({ value, source }: Candidate): string[] {
    const checked = checkManifest(this.prepare(value));
    if ('errors' in checked) return checked.errors;
    const { kind, object } = checked;
    const key = `${kind.kind} ${keyOf(object.metadata)}`;
    const earlier = object.metadata.name && this.sources.get(key);
    if (earlier) return [`metadata.name is also that of ${earlier}, which this would replace; rename or remove one`];
    this.sources.set(key, source);
    this.documents.push({ kind, object, source });
    return [];
  }
}

/** The items of a `List`, a typed list or an array; or else the value itself. */
function unpack(candidate: Candidate): Candidate[] {
  const { value, source, path } = candidate;
  const itemsAt = (at: string, items: unknown[]): Candidate[] =>
    items.flatMap((item, i) => unpack({ value: item, source: `${source}, item ${i + 1}`, path: `${at}[${i}]` }));
  if (Array.isArray(value)) return itemsAt(path, value);
  if (!isRecord(value) || !('items' in value)) return [candidate];

  const { apiVersion, kind = 'List', items } = value;
  const isList = typeof kind === 'string' && kind.endsWith('List');
  if (!isList || !(items === null || Array.isArray(items))) return [candidate];
  // The items of a typed list may leave their type to it.
  const type = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
  const typed = (items ?? []).map((item: unknown) => (isRecord(item) ? { ...type, ...item } : item));
  return itemsAt(`${path}.items`, typed);
}

function titleOf(value: unknown): string {
  if (!isRecord(value) || typeof value.kind !== 'string' || !isRecord(value.metadata)) return '';
  const { name } = value.metadata;
  return typeof name === 'string' ? ` (${clip(`${value.kind} ${name}`, 120)})` : '';
}
