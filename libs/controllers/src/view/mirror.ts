import { ApiError, failedWith, messageOf } from '#api/errors';
import type { Kind } from '#api/kind';
import { isAtLeast, keyOf, refOf, type Manifest, type ObjectRef, type Stored } from '#api/object';
import { pagesOf, type Change, type Page, type Store } from '#store/port';
import { backoffMs, sleep, type Runtime } from '../runtime.js';

export interface Sink {
  /** The mirror's content changed. Undefined removes the object. */
  set(ref: ObjectRef, object: Stored | undefined): void;
  /** Every version that the store delivered, even one that a newer read had overtaken. */
  saw(object: Stored, gone: boolean): void;
  /** The watch or a list has failed. */
  interrupted?(): void;
  /** The kind has been listed afresh, so objects may have come and gone unseen. */
  relisted?(): void;
}

/** A watch that ends at once must not spin. */
const REWATCH_DELAY_MS = 20;
const OPTIONAL_KIND_RETRY_MS = 10_000;

/** Keeps a sink up to date with one kind, by list and watch, and knows how far it has got. */
export class Mirror {
  /** Every change up to this version has reached the sink. */
  version = '0';
  /** False until the first list, and while a later one is half applied. */
  synced = false;
  /** Why it is not being kept up to date. */
  problem?: string;
  /** When a list, an event or the orderly end of a watch last showed the store to be there. */
  heardAtMs: number;

  private readonly versions = new Map<string, string>();
  /** Objects that we wrote or read directly, and that the watch has yet to catch up with. */
  private readonly ahead = new Map<string, string>();
  private readonly waiters = new Set<() => void>();
  private rotation?: Iterator<string, undefined>;
  private connection?: AbortController;

  constructor(
    readonly kind: Kind,
    private readonly store: Store,
    private readonly runtime: Runtime,
    private readonly sink: Sink,
    private readonly optional = kind.optional === true,
  ) {
    this.heardAtMs = runtime.now();
  }

  get size(): number {
    return this.versions.size;
  }

  /** Each object in turn. */
  nextRef(): ObjectRef | undefined {
    const key = this.rotation?.next().value ?? (this.rotation = this.versions.keys()).next().value;
    return key === undefined ? undefined : refOf(key);
  }

  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.reconnect());
    let [failures, listed] = [0, false];
    while (!signal.aborted) {
      try {
        if (listed && failures > 0) listed = await this.canResume();
        if (!listed) listed = await this.relist();
        if (listed) await this.follow(signal);
        failures = 0;
        await sleep(this.runtime, REWATCH_DELAY_MS, signal);
      } catch (error) {
        listed &&= failedWith(error, 'Unavailable');
        await sleep(this.runtime, this.noteFailure(error, failures++), signal);
      }
    }
  }

  /** Drops a watch that may have gone silent, and resumes from the last version seen. */
  reconnect(): void {
    this.connection?.abort();
  }

  /** Takes an object that was just written or read, without waiting for the watch. */
  assume(object: Stored): void {
    const [key, version] = [keyOf(object.metadata), object.metadata.resourceVersion];
    if (isAtLeast(this.version, version) || isAtLeast(this.ahead.get(key) ?? '0', version)) return;
    this.put(object);
    this.ahead.set(key, version);
  }

  /** Catches up by one consistent list, whatever the watch is doing. */
  async refresh(signal: AbortSignal): Promise<void> {
    const pages: Page<Manifest>[] = [];
    try {
      for await (const page of pagesOf(this.store, this.kind)) pages.push(page);
    } catch (error) {
      if (this.isAbsent(error) && this.size === 0) return;
      throw error;
    }
    await this.reach('0', signal);
    const version = pages[0]?.version ?? '0';
    if (isAtLeast(this.version, version)) return;
    const items = pages.flatMap((page) => page.items);
    for (const item of items) this.put(item);
    this.finishList(new Set(items.map(({ metadata }) => keyOf(metadata))), version);
  }

  /** Resolves once the mirror is synced and has reached the version. Rejects with the signal's reason. */
  reach(version: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        const reached = this.synced && isAtLeast(this.version, version);
        if (!reached && !signal.aborted) return;
        this.waiters.delete(check);
        signal.removeEventListener('abort', check);
        if (reached) resolve();
        else reject(new ApiError('Unavailable', this.problem ?? `the watch of ${this.kind.plural} is behind`));
      };
      this.waiters.add(check);
      signal.addEventListener('abort', check);
      check();
    });
  }

  /** Page by page, so that a large kind is never in memory whole. False if a refresh overtook it. */
  private async relist(): Promise<boolean> {
    const [before, listed] = [this.version, new Set<string>()];
    let version: string | undefined;
    for await (const page of pagesOf(this.store, this.kind)) {
      if (version === undefined && !isAtLeast(page.version, this.version)) {
        if (this.version !== before) return false;
        // The store went back in time, as after a restore from backup.
        this.ahead.clear();
      }
      version ??= page.version;
      this.synced = false;
      for (const item of page.items) {
        listed.add(keyOf(item.metadata));
        this.sink.saw(item, false);
        this.put(item);
      }
    }
    this.problem = undefined;
    this.sink.relisted?.();
    this.finishList(listed, version ?? '0');
    return true;
  }

  /** Only a list can tell that the trouble is over: a watch that works may say nothing for minutes. */
  private async canResume(): Promise<boolean> {
    const { version } = await this.store.list(this.kind, { limit: 1 });
    this.problem = undefined;
    return isAtLeast(version, this.version);
  }

  private finishList(listed: ReadonlySet<string>, version: string): void {
    for (const [key, assumed] of this.ahead) if (isAtLeast(version, assumed)) this.ahead.delete(key);
    for (const key of this.versions.keys()) if (!listed.has(key) && !this.ahead.has(key)) this.remove(key);
    this.synced = true;
    this.advanceTo(version);
  }

  private async follow(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    this.connection = new AbortController();
    await this.store.watch(this.kind, this.version, (change) => this.receive(change), this.connection.signal);
    if (!this.connection.signal.aborted) this.heardAtMs = this.runtime.now();
  }

  private receive(change: Change<Stored>): void {
    const version = change.type === 'Bookmark' ? change.version : change.object.metadata.resourceVersion;
    if (change.type !== 'Bookmark') this.sink.saw(change.object, change.type === 'Gone');
    if (isAtLeast(this.version, version)) return;
    if (change.type !== 'Bookmark') {
      const key = keyOf(change.object.metadata);
      if (isAtLeast(version, this.ahead.get(key) ?? '0')) this.ahead.delete(key);
      if (change.type === 'Put') this.put(change.object);
      else if (!this.ahead.has(key)) this.remove(key);
    }
    this.advanceTo(version);
  }

  private put(object: Stored): void {
    const [key, version] = [keyOf(object.metadata), object.metadata.resourceVersion];
    if (this.versions.get(key) === version || !isAtLeast(version, this.ahead.get(key) ?? '0')) return;
    this.versions.set(key, version);
    this.sink.set(object.metadata, object);
  }

  private remove(key: string): void {
    if (this.versions.delete(key)) this.sink.set(refOf(key), undefined);
  }

  private advanceTo(version: string): void {
    this.version = version;
    this.heardAtMs = this.runtime.now();
    for (const check of this.waiters) check();
  }

  private isAbsent(error: unknown): boolean {
    return this.optional && failedWith(error, 'NotInstalled');
  }

  /** Gives how long to wait before listing again. */
  private noteFailure(error: unknown, failures: number): number {
    if (this.isAbsent(error)) {
      this.problem = undefined;
      this.finishList(new Set(), this.version);
      return OPTIONAL_KIND_RETRY_MS;
    }
    if (!failedWith(error, 'Expired')) {
      this.sink.interrupted?.();
      const problem = messageOf(error);
      if (problem !== this.problem) this.runtime.log.warn({ kind: this.kind.kind }, problem);
      this.problem = problem;
    }
    return backoffMs(this.runtime, failures, 100, 3000);
  }
}
