import type { Stored } from '#api/object';

export interface Write {
  type: 'Put' | 'Gone';
  /** Its resourceVersion is that of this write. */
  object: Stored;
}

export interface Contents {
  objects: Iterable<Stored>;
  /** The highest resource version ever committed, which may be that of a removal. */
  version: number;
}

/** Where a LocalStore makes its writes durable. */
export interface Backend {
  /** All or nothing. Never called while an earlier commit is running. */
  commit(writes: readonly Write[], version: number): Promise<void>;
}

export interface Sources {
  /** Wall-clock milliseconds. */
  now: () => number;
  /** In [0, 1). */
  random: () => number;
}
