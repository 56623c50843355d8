import { ApiError } from '#api/errors';
import type { Kind } from '#api/kind';
import { keyOf, timestampToSecond, type ObjectMeta, type ObjectRef, type Stored } from '#api/object';
import { refIn, objectTitleOf } from '../documents.js';
import type { ClockAndRandom, Write } from './backend.js';

// The API server's alphabet for generated names. It has no vowels, so it spells no words.
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
const NAME_ATTEMPTS = 8;
const MAX_PREFIX_LENGTH = 58;

interface Committed {
  get(kind: string, key: string): Stored | undefined;
  readonly uids: ReadonlySet<string>;
}

/** The writes of one commit, layered over the committed objects. Only later writes of the same commit see them. */
export class Draft {
  readonly writes: Write[] = [];
  /** The length of each write's JSON. */
  readonly sizes: number[] = [];
  private readonly latest = new Map<string, Write>();
  private readonly newUids = new Set<string>();
  private readonly newNames = new Set<string>();

  constructor(
    private readonly committed: Committed,
    private readonly runtime: ClockAndRandom,
    public version: number,
  ) {}

  get(kind: Kind, ref: ObjectRef): Stored | undefined {
    const key = keyOf(refIn(kind, ref));
    const write = this.latest.get(`${kind.kind} ${key}`);
    if (!write) return this.committed.get(kind.kind, key);
    return write.type === 'Put' ? write.object : undefined;
  }

  require(kind: Kind, ref: ObjectRef): Stored {
    const object = this.get(kind, ref);
    if (!object) throw new ApiError('NotFound', `${objectTitleOf(kind, ref)} not found`);
    return object;
  }

  write(type: Write['type'], unversioned: Stored): Stored {
    const object = { ...unversioned, metadata: { ...unversioned.metadata, resourceVersion: String(++this.version) } };
    const write = { type, object };
    this.writes.push(write);
    this.sizes.push(JSON.stringify(object).length);
    this.latest.set(`${object.kind} ${keyOf(object.metadata)}`, write);
    return object;
  }

  now(): string {
    return timestampToSecond(this.runtime.now());
  }

  /** False if another object has the UID. */
  claimUid(uid: string): boolean {
    if (this.committed.uids.has(uid) || this.newUids.has(uid)) return false;
    this.newUids.add(uid);
    return true;
  }

  /** The last part is a counter, so that even a poor random source never repeats a UID. */
  newUid(): string {
    const hex = (value: number, digits: number): string => Math.floor(value).toString(16).padStart(digits, '0');
    const some = (digits: number): string => hex(this.runtime.random() * 16 ** digits, digits);
    const start = `${some(8)}-${some(4)}-4${some(3)}-8${some(3)}-`;
    let serial = this.version + this.newUids.size;
    while (!this.claimUid(start + hex(serial, 12))) serial++;
    return start + hex(serial, 12);
  }

  nameFor(kind: Kind, { name, generateName, namespace }: ObjectMeta): string {
    if (name) return name;
    if (!generateName) throw new ApiError('Invalid', `a ${kind.kind} needs metadata.name or metadata.generateName`);
    const letter = (): string => NAME_LETTERS.charAt(Math.floor(this.runtime.random() * NAME_LETTERS.length));
    for (let attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
      const made = generateName.slice(0, MAX_PREFIX_LENGTH) + Array.from({ length: 5 }, letter).join('');
      if (this.newNames.has(made) || this.get(kind, { name: made, namespace })) continue;
      this.newNames.add(made);
      return made;
    }
    throw new ApiError('AlreadyExists', `found no free name for a ${kind.kind} that starts with "${generateName}"`);
  }
}
