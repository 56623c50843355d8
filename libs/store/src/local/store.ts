import { ApiError } from '#api/errors';
import type { Kind } from '#api/kind';
import { keyOf, type Manifest, type ObjectRef, type Stored } from '#api/object';
import { refIn } from '../documents.js';
import type { Applied, Change, Document, ListOptions, Page, Preconditions, Store } from '../port.js';
import { apply } from './apply.js';
import type { Backend, Contents, Sources, Write } from './backend.js';
import { Collection, versionOf } from './collection.js';
import { Draft } from './draft.js';
import * as semantics from './semantics.js';

const MAX_QUEUED_WRITES = 100_000;

interface QueuedWrite {
  /** Returns what to tell the caller once the draft is durable. */
  stage: (draft: Draft) => () => void;
  fail: (error: unknown) => void;
}

interface Watcher {
  deliver: (write: Write) => void;
  end: () => void;
}

/** Holds every object in memory. Writes that arrive during a commit share the next one. */
export class LocalStore implements Store {
  readonly mode = 'embedded';
  private readonly collections = new Map<string, Collection>();
  private readonly uids = new Set<string>();
  private readonly watchers = new Set<Watcher>();
  private readonly loadedVersion: number;
  private version: number;
  private queue: QueuedWrite[] = [];
  private committing?: Promise<void>;
  private closed = false;

  constructor(
    private readonly backend: Backend,
    private readonly sources: Sources,
    contents: Contents = { objects: [], version: 1 },
  ) {
    this.version = this.loadedVersion = contents.version;
    for (const object of contents.objects) {
      this.collectionOf(object.kind).load(object);
      this.uids.add(object.metadata.uid);
    }
  }

  get<T extends Manifest>(kind: Kind<T>, ref: ObjectRef): Promise<Stored<T> | undefined> {
    return this.read(() => this.collectionOf(kind.kind).objects.get(keyOf(refIn(kind, ref))) as Stored<T> | undefined);
  }

  /** Later pages may be newer than the first, whose version they all carry. */
  list<T extends Manifest>(kind: Kind<T>, options: ListOptions = {}): Promise<Page<T>> {
    return this.read(() => {
      const [, version, afterKey = ''] = /^(\d+):(.*)$/s.exec(options.next || `${this.version}:`) ?? [];
      if (!version) throw new ApiError('Invalid', 'next must be the value that the page before gave');
      const namespace = kind.namespaced ? options.namespace : undefined;
      const { items, more } = this.collectionOf(kind.kind).page({ ...options, namespace }, afterKey);
      const last = more ? items.at(-1) : undefined;
      return { items: items as Stored<T>[], version, ...(last && { next: `${version}:${keyOf(last.metadata)}` }) };
    });
  }

  async watch<T extends Manifest>(
    kind: Kind<T>,
    since: string,
    onChange: (change: Change<T>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    this.requireOpen();
    if (signal.aborted) return;
    let seen = Number(since);
    if (!(seen <= this.version)) throw new ApiError('Expired', `resource version ${since} is unknown; list again`);
    const missed = this.collectionOf(kind.kind).changesSince(seen);
    const failure = await new Promise<{ error: unknown } | undefined>((resolve) => {
      const finish = (outcome?: { error: unknown }): void => {
        this.watchers.delete(watcher);
        signal.removeEventListener('abort', watcher.end);
        resolve(outcome);
      };
      const watcher: Watcher = {
        end: () => finish(),
        deliver: (write) => {
          if (write.object.kind !== kind.kind || versionOf(write) <= seen || !this.watchers.has(watcher)) return;
          seen = versionOf(write);
          try {
            onChange(write as Change<T>);
          } catch (error) {
            finish({ error });
          }
        },
      };
      this.watchers.add(watcher);
      signal.addEventListener('abort', watcher.end);
      missed.forEach(watcher.deliver);
    });
    if (failure) throw failure.error;
  }

  create<T extends Manifest>(kind: Kind<T>, object: T): Promise<Stored<T>> {
    return this.write((draft) => semantics.create(draft, kind, object) as Stored<T>);
  }

  update<T extends Manifest>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>> {
    return this.write((draft) => semantics.update(draft, kind, object) as Stored<T>);
  }

  updateStatus<T extends Manifest>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>> {
    return this.write((draft) => semantics.update(draft, kind, object, 'status') as Stored<T>);
  }

  patch<T extends Manifest>(kind: Kind<T>, ref: ObjectRef, patch: object, part?: 'status'): Promise<Stored<T>> {
    return this.write((draft) => semantics.patch(draft, kind, ref, patch, part) as Stored<T>);
  }

  delete(kind: Kind, ref: ObjectRef, preconditions: Preconditions = {}): Promise<void> {
    return this.write((draft) => semantics.remove(draft, kind, ref, preconditions));
  }

  apply(documents: readonly Document[]): Promise<Applied[]> {
    return this.write((draft) => apply(draft, documents));
  }

  latestVersion(kind: Kind): string {
    return String(this.collectionOf(kind.kind).version);
  }

  /** Finishes the writes already accepted, then ends every watch. */
  async close(): Promise<void> {
    this.closed = true;
    await this.committing;
    for (const watcher of this.watchers) watcher.end();
  }

  private collectionOf(kind: string): Collection {
    let collection = this.collections.get(kind);
    if (!collection) this.collections.set(kind, (collection = new Collection(this.loadedVersion)));
    return collection;
  }

  private requireOpen(): void {
    if (this.closed) throw new ApiError('Unavailable', 'the hub is shutting down');
  }

  private read<R>(look: () => R): Promise<R> {
    return new Promise((resolve) => {
      this.requireOpen();
      resolve(look());
    });
  }

  private write<R>(change: (draft: Draft) => R): Promise<R> {
    return new Promise((resolve, fail) => {
      this.requireOpen();
      if (this.queue.length >= MAX_QUEUED_WRITES) throw new ApiError('Unavailable', 'too many writes are waiting');
      const stage = (draft: Draft): (() => void) => {
        const result = change(draft);
        return () => resolve(result);
      };
      this.queue.push({ stage, fail });
      this.committing ??= Promise.resolve().then(() => this.drain());
    });
  }

  private async drain(): Promise<void> {
    while (this.queue.length > 0) {
      const batch = this.queue;
      this.queue = [];
      await this.commit(batch).catch((error: unknown) => batch.forEach(({ fail }) => fail(error)));
    }
    this.committing = undefined;
  }

  private async commit(batch: readonly QueuedWrite[]): Promise<void> {
    const get = (kind: string, key: string): Stored | undefined => this.collectionOf(kind).objects.get(key);
    const draft = new Draft({ get, uids: this.uids }, this.sources, this.version);
    // A refusal waits too, since it may rest on an earlier write of this draft.
    const answers = batch.map(({ stage, fail }) => {
      try {
        return stage(draft);
      } catch (error) {
        return () => fail(error);
      }
    });
    if (draft.writes.length > 0) await this.backend.commit(draft.writes, draft.version);
    this.version = draft.version;
    for (const write of draft.writes) {
      this.collectionOf(write.object.kind).record(write);
      this.uids[write.type === 'Put' ? 'add' : 'delete'](write.object.metadata.uid);
    }
    const watchers = [...this.watchers];
    for (const write of draft.writes) for (const watcher of watchers) watcher.deliver(write);
    for (const answer of answers) answer();
  }
}
