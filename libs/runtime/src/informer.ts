// Lists and watches one kind, as client-go's informer does, and passes each change to an event handler. The informer
// of @kubernetes/client-node is not used, because it hides the resourceVersion it has reached, which the barrier needs.
import { ApiError, failedWith, messageOf } from '#api/errors';
import type { Kind } from '#api/kind';
import { isAtLeast, keyOf, refOf, type Manifest, type ObjectRef, type Stored } from '#api/object';
import type { Change, Page } from '#api/operations';
import { pagesOf, type Store } from '#store/port';
import { backoffMs, sleep, type Runtime } from './runtime.js';

export interface EventHandler {
  /** The newest known state of an object has changed. `object` is undefined if it was deleted. */
  onChange(ref: ObjectRef, object: Stored | undefined): void;
  /** Called for every version that the watch delivers, even an outdated one, and for every object of a relist. */
  onEvent?(object: Stored, gone: boolean): void;
  onError?(): void;
  /** The kind was listed again, so objects may have been created and deleted without any event. */
  onRelist?(): void;
}

/** A watch that ends at once must not spin. */
const REWATCH_DELAY_MS = 20;
const OPTIONAL_KIND_RETRY_MS = 10_000;

export class Informer {
  /** The handler has been given every change up to this resourceVersion. */
  version = '0';
  /** False until the first list, and while a later one is half applied. */
  synced = false;
  /** Why listing or watching is failing, if it is. */
  problem?: string;
  /** When the API server last showed signs of life: a list, an event, or the orderly end of a watch. */
  heardAtMs: number;

  private readonly versions = new Map<string, string>();
  /** The versions of objects that this replica wrote or read live, and that the watch has yet to deliver. */
  private readonly assumedVersions = new Map<string, string>();
  private readonly waiters = new Set<() => void>();
  private rotation?: Iterator<string, undefined>;
  private connection?: AbortController;

  constructor(
    readonly kind: Kind,
    private readonly store: Store,
    private readonly runtime: Runtime,
    private readonly handler: EventHandler,
    private readonly optional = kind.optional === true,
  ) {
    this.heardAtMs = runtime.now();
  }

  get size(): number {
    return this.versions.size;
  }

  /** Cycles through the objects, so that the barrier's writes are spread over all of them. */
  nextRef(): ObjectRef | undefined {
    let key = this.rotation?.next().value;
    if (key === undefined) {
      this.rotation = this.versions.keys();
      key = this.rotation.next().value;
    }
    return key === undefined ? undefined : refOf(key);
  }

  async run(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.reconnect());
    let [failures, listed] = [0, false];
    while (!signal.aborted) {
      try {
        if (listed && failures > 0) listed = await this.canResume();
        if (!listed) listed = await this.relist();
        if (listed) await this.watch(signal);
        failures = 0;
        await sleep(this.runtime, REWATCH_DELAY_MS, signal);
      } catch (error) {
        // Only after an outage may the watch resume where it was. Any other error, such as Expired, needs a relist.
        if (!failedWith(error, 'Unavailable')) listed = false;
        await sleep(this.runtime, this.noteFailure(error, failures++), signal);
      }
    }
  }

  /** Drops a watch that may have gone silent, and resumes from the last version seen. */
  reconnect(): void {
    this.connection?.abort();
  }

  /** Stores an object that was just written or read live, without waiting for the watch to deliver it. */
  assume(object: Stored): void {
    const [key, version] = [keyOf(object.metadata), object.metadata.resourceVersion];
    if (isAtLeast(this.version, version) || isAtLeast(this.assumedVersions.get(key) ?? '0', version)) return;
    this.put(object);
    this.assumedVersions.set(key, version);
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
    await this.waitForVersion('0', signal);
    const version = pages[0]?.version ?? '0';
    if (isAtLeast(this.version, version)) return;
    const items = pages.flatMap((page) => page.items);
    for (const item of items) this.put(item);
    this.finishList(new Set(items.map(({ metadata }) => keyOf(metadata))), version);
  }

  /** Resolves once the informer is synced and has reached the version. Rejects as Unavailable on abort. */
  waitForVersion(version: string, signal: AbortSignal): Promise<void> {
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

  /** Lists page by page, so that a large kind is never in memory whole. Returns false if `refresh` overtook it. */
  private async relist(): Promise<boolean> {
    const [before, listed] = [this.version, new Set<string>()];
    let version: string | undefined;
    for await (const page of pagesOf(this.store, this.kind)) {
      if (version === undefined && !isAtLeast(page.version, this.version)) {
        if (this.version !== before) return false;
        // The store went back in time, as after a restore from backup.
        this.assumedVersions.clear();
      }
      version ??= page.version;
      this.synced = false;
      for (const item of page.items) {
        listed.add(keyOf(item.metadata));
        this.handler.onEvent?.(item, false);
        this.put(item);
      }
    }
    this.problem = undefined;
    this.handler.onRelist?.();
    this.finishList(listed, version ?? '0');
    return true;
  }

  /** Checks with a small list that an outage is over, since a healthy watch may deliver nothing for minutes. */
  private async canResume(): Promise<boolean> {
    const { version } = await this.store.list(this.kind, { limit: 1 });
    this.problem = undefined;
    return isAtLeast(version, this.version);
  }

  private finishList(listed: ReadonlySet<string>, version: string): void {
    for (const [key, assumed] of this.assumedVersions)
      if (isAtLeast(version, assumed)) this.assumedVersions.delete(key);
    for (const key of this.versions.keys()) if (!listed.has(key) && !this.assumedVersions.has(key)) this.remove(key);
    this.synced = true;
    this.advanceTo(version);
  }

  private async watch(signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    this.connection = new AbortController();
    await this.store.watch(this.kind, this.version, (change) => this.receive(change), this.connection.signal);
    if (!this.connection.signal.aborted) this.heardAtMs = this.runtime.now();
  }

  private receive(change: Change<Stored>): void {
    const version = change.type === 'Bookmark' ? change.version : change.object.metadata.resourceVersion;
    if (change.type !== 'Bookmark') this.handler.onEvent?.(change.object, change.type === 'Gone');
    if (isAtLeast(this.version, version)) return;
    if (change.type !== 'Bookmark') {
      const key = keyOf(change.object.metadata);
      if (isAtLeast(version, this.assumedVersions.get(key) ?? '0')) this.assumedVersions.delete(key);
      if (change.type === 'Put') this.put(change.object);
      else if (!this.assumedVersions.has(key)) this.remove(key);
    }
    this.advanceTo(version);
  }

  private put(object: Stored): void {
    const [key, version] = [keyOf(object.metadata), object.metadata.resourceVersion];
    if (this.versions.get(key) === version || !isAtLeast(version, this.assumedVersions.get(key) ?? '0')) return;
    this.versions.set(key, version);
    this.handler.onChange(object.metadata, object);
  }

  private remove(key: string): void {
    if (this.versions.delete(key)) this.handler.onChange(refOf(key), undefined);
  }

  private advanceTo(version: string): void {
    this.version = version;
    this.heardAtMs = this.runtime.now();
    for (const check of this.waiters) check();
  }

  private isAbsent(error: unknown): boolean {
    return this.optional && failedWith(error, 'NotInstalled');
  }

  /** Returns how long to wait before trying again. */
  private noteFailure(error: unknown, failures: number): number {
    if (this.isAbsent(error)) {
      this.problem = undefined;
      this.finishList(new Set(), this.version);
      return OPTIONAL_KIND_RETRY_MS;
    }
    if (!failedWith(error, 'Expired')) {
      this.handler.onError?.();
      const problem = messageOf(error);
      if (problem !== this.problem) this.runtime.log.warn({ kind: this.kind.kind }, problem);
      this.problem = problem;
    }
    return backoffMs(this.runtime, failures, 100, 3000);
  }
}
