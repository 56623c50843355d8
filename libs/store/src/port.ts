import { ignoreNotFound } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Manifest, ObjectRef, Stored } from '#api/object';
import type { Applied, Change, Document, ListOptions, Page, Preconditions } from '#api/operations';

/**
 * Objects with the API server's semantics. Every read is consistent: it sees each write acknowledged before it.
 *
 * Failures are ApiErrors. `Unavailable` on a write means "unknown": it may have landed, or may land yet.
 * `NotInstalled` means that discovery shows the kind to have no CRD, which is never the same as an object being absent.
 * Objects that come back may be shared, so callers must not change them.
 */
export interface Store {
  readonly mode: 'embedded' | 'kubernetes';

  get<T extends Manifest>(kind: Kind<T>, ref: ObjectRef): Promise<Stored<T> | undefined>;

  list<T extends Manifest>(kind: Kind<T>, options?: ListOptions): Promise<Page<T>>;

  /**
   * Delivers every change after `since`, in order. Resolves on abort or when the stream ends, and the caller
   * resumes from the last version it saw. Rejects with `Expired` if it must list again, or with what `onChange` threw.
   */
  watch<T extends Manifest>(
    kind: Kind<T>,
    since: string,
    onChange: (change: Change<T>) => void,
    signal: AbortSignal,
  ): Promise<void>;

  /** Drops the status. Fails with `AlreadyExists`. */
  create<T extends Manifest>(kind: Kind<T>, object: T): Promise<Stored<T>>;

  /** Replaces all but the status. Fails with `Conflict` unless the UID and version are current. */
  update<T extends Manifest>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>>;

  /** Replaces only the status, with the same check. */
  updateStatus<T extends Manifest>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>>;

  /** A JSON merge patch. A `metadata.resourceVersion` in it is a precondition, failing with `Conflict`. */
  patch<T extends Manifest>(kind: Kind<T>, ref: ObjectRef, patch: object, part?: 'status'): Promise<Stored<T>>;

  /**
   * With finalizers the object only gains a deletionTimestamp, and goes when a write empties them.
   * Fails with `NotFound`, or `Conflict` if a precondition does not hold.
   */
  delete(kind: Kind, ref: ObjectRef, preconditions?: Preconditions): Promise<void>;

  /** Creates or replaces each object. If one would be refused, none is written, and the error names its source. */
  apply(documents: readonly Document[]): Promise<Applied[]>;

  /** The version of the kind's last acknowledged change. Only a store that sees every write can tell. */
  latestVersion?(kind: Kind): string;

  /** Why nothing can be stored, as on a full disk. It is undefined while writes succeed, and then costs nothing. */
  whyUnwritable?(): Promise<string | undefined>;

  close(): Promise<void>;
}

/** Fails with `Conflict` if the object has changed since it was read. An object that is already gone is not an error. */
export async function deleteIfUnchanged(store: Pick<Store, 'delete'>, kind: Kind, { metadata }: Stored): Promise<void> {
  await ignoreNotFound(store.delete(kind, metadata, { uid: metadata.uid, resourceVersion: metadata.resourceVersion }));
}

const PAGE_SIZE = 500;

export async function* pagesOf<T extends Manifest>(
  store: Pick<Store, 'list'>,
  kind: Kind<T>,
  options: ListOptions = {},
): AsyncGenerator<Page<T>> {
  let next: string | undefined;
  do {
    const page = await store.list(kind, { limit: PAGE_SIZE, ...options, next });
    yield page;
    next = page.next;
  } while (next);
}

export async function listAll<T extends Manifest>(
  store: Pick<Store, 'list'>,
  kind: Kind<T>,
  options?: ListOptions,
): Promise<Stored<T>[]> {
  const items: Stored<T>[] = [];
  for await (const page of pagesOf(store, kind, options)) items.push(...page.items);
  return items;
}
