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

  /** Lets other work run in the middle of a large commit. It is unset where a run must be replayable. */
  pause?(): Promise<void>;
}

/** These are injected so that the simulator can replay a run. */
export interface ClockAndRandom {
  /** Wall-clock milliseconds. */
  now: () => number;
  /** In [0, 1). */
  random: () => number;
}
