import { unless } from '#api/errors';
import type { Kind } from '#api/kind';
import type { LabelSelector } from '#api/kinds/label-selector';
import type { Manifest, ObjectRef, Stored } from '#api/object';

export interface ListOptions {
  /** Unset lists every namespace. */
  namespace?: string;
  selector?: LabelSelector;
  limit?: number;
  /** The `next` of the page before. */
  next?: string;
  /** Leave out each object's spec and status, where that saves anything. */
  metadataOnly?: boolean;
}

export interface Page<T extends Manifest> {
  items: Stored<T>[];
  /** A watch from the first page's version misses nothing. It orders only against objects of the same kind. */
  version: string;
  next?: string;
}

export type Change<T extends Manifest> =
  /** For Gone, the object's resourceVersion is that of its removal. */
  | { type: 'Put' | 'Gone'; object: Stored<T> }
  /** Nothing else happened up to this version. */
  | { type: 'Bookmark'; version: string };

export interface Preconditions {
  uid?: string;
  resourceVersion?: string;
}

/** A validated object to apply, and where it was read: "fleet.yaml, document 3". */
export interface Document {
  kind: Kind;
  object: Manifest;
  source: string;
  /**
   * The UID and generation that the caller's rights were checked against, or "none". On a Kubernetes hub any other is
   * a `Conflict`. An embedded hub ignores it, since it has no rights by object.
   */
  admittedOver?: string;
}

export interface Applied extends ObjectRef {
  kind: string;
  outcome: 'created' | 'configured' | 'unchanged' | 'skipped';
  /** Why it was skipped. */
  note?: string;
}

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

  close(): Promise<void>;
}

/** Fails with `Conflict` if the object has changed since it was read. It is no failure if it is already gone. */
export async function deleteAsSeen(store: Pick<Store, 'delete'>, kind: Kind, { metadata }: Stored): Promise<void> {
  await unless(
    store.delete(kind, metadata, { uid: metadata.uid, resourceVersion: metadata.resourceVersion }),
    'NotFound',
  );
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
