import type { Kind } from './kind.js';
import type { LabelSelector } from './kinds/label-selector.js';
import type { Manifest, ObjectRef, Stored } from './object.js';

// The arguments and results that the store and the client have in common.

export interface ListOptions {
  /** Unset lists every namespace. */
  namespace?: string;
  selector?: LabelSelector;
  limit?: number;
  /** The `next` of the page before. */
  next?: string;
  /** Allows the store to leave out each object's spec and status. */
  metadataOnly?: boolean;
}

export interface Page<T extends Manifest> {
  items: Stored<T>[];
  /** A watch from the first page's version misses nothing. Compare it only with versions of the same kind. */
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
   * The UID and generation that the caller's rights were checked against, or "none". The Kubernetes store fails with
   * `Conflict` if it finds another. The embedded store ignores this, since it has no rights for single objects.
   */
  admittedOver?: string;
}

export interface Applied extends ObjectRef {
  kind: string;
  outcome: 'created' | 'configured' | 'unchanged' | 'skipped';
  /** Why it was skipped. */
  note?: string;
}
