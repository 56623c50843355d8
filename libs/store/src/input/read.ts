import { ApiError } from '#api/errors';
import { isRecord, keyOf } from '#api/object';
import { clip } from '#api/words';
import type { Document } from '../port.js';
import { Expansion } from './expansion.js';
import { MAX_FAULTS, MAX_OBJECTS } from './limits.js';
import { lineAt, offsetsOf } from './lines.js';
import { checkManifest } from './manifest.js';
import { decode, piecesOf, Unreadable, valuesOf, type Piece } from './syntax.js';

export interface Input {
  /** What messages call it: a path, "stdin" or "request". */
  name: string;
  bytes: Uint8Array;
}

/** One value that should be an object, and where it stands. */
interface Candidate {
  value: unknown;
  source: string;
  path: string;
}

/**
 * Every object of the inputs, validated, or an `Invalid` error with a line for each fault.
 * `prepare` sees each object first, to fill in what a request's URL has already said.
 */
export function readDocuments(inputs: readonly Input[], prepare = (value: unknown): unknown => value): Document[] {
  const reading = new Reading(prepare);
  for (const input of inputs) reading.add(input);
  const { documents, faults } = reading;
  if (faults.length >= MAX_FAULTS) faults.splice(MAX_FAULTS, Infinity, `stopped after ${MAX_FAULTS} faults`);
  if (faults.length > 0) throw new ApiError('Invalid', faults.join('\n'));
  if (documents.length > 0) return documents;
  throw new ApiError('Invalid', `${inputs.map(({ name }) => name).join(', ')}: there are no objects in it`);
}

class Reading {
  readonly documents: Document[] = [];
  readonly faults: string[] = [];
  private readonly sources = new Map<string, string>();
  private readonly expansion = new Expansion();

  constructor(private readonly prepare: (value: unknown) => unknown) {}

  add({ name, bytes }: Input): void {
    let text = '';
    let count = 0;
    try {
      text = decode(bytes);
      for (const piece of piecesOf(text)) {
        if (this.faults.length >= MAX_FAULTS) return;
        this.expansion.allow(piece.text.length);
        const candidates = valuesOf(piece).flatMap((value, index) => {
          if (value === null) return [];
          this.expansion.weigh(value);
          return unpack({ value, source: `${name}, document ${++count}`, path: `[${index}]` });
        });
        this.check(candidates, piece, text);
      }
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      const line = error.offset === undefined ? '' : `, line ${lineAt(text, error.offset)}`;
      this.faults.push(`${name}${text && `, document ${count + 1}`}${line}: ${error.message}`);
    }
  }

  private check(candidates: readonly Candidate[], piece: Piece, text: string): void {
    if (this.documents.length + candidates.length > MAX_OBJECTS) {
      throw new ApiError('TooLarge', `one input may hold ${MAX_OBJECTS.toLocaleString('en')} objects; split it`);
    }
    const found: { candidate: Candidate; fault: string }[] = [];
    for (const candidate of candidates) {
      if (found.length >= MAX_FAULTS) break;
      for (const fault of this.accept(candidate).slice(0, MAX_FAULTS)) found.push({ candidate, fault });
    }
    if (found.length === 0) return;
    const paths = found.map(({ candidate, fault }) => `${candidate.path}.${/^[^\s:]*/.exec(fault)?.[0] ?? ''}`);
    const offsets = offsetsOf(piece, paths);
    found.forEach(({ candidate, fault }, index) => {
      const line = lineAt(text, offsets[index] ?? piece.offset);
      this.faults.push(`${candidate.source}${titleOf(candidate.value)}, line ${line}: ${fault}`);
    });
  }

  /** Keeps the object, or returns its faults. */
  private accept({ value, source }: Candidate): string[] {
    const checked = checkManifest(this.prepare(value));
    if ('faults' in checked) return checked.faults;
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
