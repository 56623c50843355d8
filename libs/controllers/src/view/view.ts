import { EventEmitter, setMaxListeners } from 'node:events';
import { isFinished } from '#api/codes';
import { ApiError, messageOf } from '#api/errors';
import { BUDGET, DRAIN, EVICTION, NAMESPACED_BUDGET, type Kind } from '#api/kind';
import type { BudgetStatus } from '#api/kinds/budget';
import type { ClusterDrain } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import {
  isAtLeast,
  keyOf,
  ownerOf,
  placementKeyOf,
  type Manifest,
  type ObjectRef,
  type Stored,
  type StoredMeta,
} from '#api/object';
import { idOf } from '#engine/budgets';
import { Fleet, type Touched } from '#fleet/fleet';
import {
  BINDING,
  KUBEFLEET_EVICTION,
  MEMBER,
  NAMESPACED_BINDING,
  type Binding,
  type KubeFleetEviction,
} from '#fleet/kinds';
import { Table } from '#fleet/table';
import type { Store } from '#store/port';
import { sleep, type Runtime } from '../runtime.js';
import { Barrier } from './barrier.js';
import { BUDGET_KINDS, CrdCheck } from './crd-check.js';
import type { Deeds } from './deeds.js';
import { HealthWatch } from './health-watch.js';
import { Mirror, type Sink } from './mirror.js';
import { touch } from './touch.js';

export type Eviction = Stored<ClusterEviction>;
export type Drain = Stored<ClusterDrain>;

type Identity = Pick<StoredMeta, 'name' | 'uid'>;

export interface ViewOptions {
  readonly store: Store;
  readonly runtime: Runtime;
  /** Up to this many objects, a kind's barrier is a list and not a write. Default 25. */
  readonly listUpTo?: number;
  /** How long a barrier may take before evictions report ViewStale. Default 5000. */
  readonly barrierTimeoutMs?: number;
  /** Trust the view only while the store's CRDs are as new as this code. */
  readonly checkCrds?: boolean;
}

const CRD_WAIT_MS = 250;

interface Events extends Deeds {
  touched: [Touched];
  /** A table changed. The object is undefined if it is gone. */
  set: [kind: Kind, ref: ObjectRef, object: Stored | undefined];
  /** The store delivered this version of an object. */
  saw: [kind: Kind, object: Stored, gone: boolean];
}

/** Not finished, and not cancelled. */
export function isLive(eviction: Eviction): boolean {
  return !isFinished(eviction) && eviction.metadata.deletionTimestamp === undefined;
}

/** The hub as its watches show it. It may lag, so a decision passes `fresh` first. */
export class View {
  readonly fleet: Fleet;
  readonly evictions = new Table<Eviction, 'live' | 'drain' | 'kubeFleet'>({
    live: (eviction) => (isLive(eviction) ? placementKeyOf(eviction.spec) : undefined),
    drain: (eviction) => ownerOf(eviction, DRAIN)?.name,
    kubeFleet: (eviction) => ownerOf(eviction, KUBEFLEET_EVICTION)?.name,
  });
  readonly drains = new Table<Drain>({});
  /** By budget id. */
  readonly budgetStatuses = new Table<BudgetStatus>({});
  readonly kubeFleetEvictions = new Table<Stored<KubeFleetEviction>>({});

  private readonly events = new EventEmitter<Events>().setMaxListeners(0);
  private readonly watched = new Map<Kind, { mirror: Mirror; barrier: Barrier }>();
  private readonly health: HealthWatch;
  private readonly crds?: CrdCheck;
  /** The objects whose latest version could not be read, so that the view holds an older one or none. */
  private readonly unreadable = new Table<{ kind: string; ref: ObjectRef; problem: string }, 'kind'>({
    kind: ({ kind }) => kind,
  });

  constructor(
    private readonly options: ViewOptions,
    kinds: readonly Kind[],
    private readonly signal: AbortSignal,
  ) {
    const { store, runtime, listUpTo = 25, barrierTimeoutMs: timeoutMs = 5000 } = options;
    setMaxListeners(0, signal);
    this.fleet = new Fleet(store.mode, { now: () => runtime.now() });
    this.health = new HealthWatch(this.fleet, runtime, signal, {
      touched: (touched) => this.events.emit('touched', touched),
      wentSilent: (member) => this.announce('wentSilent', member),
    });
    if (options.checkCrds) this.crds = new CrdCheck(store, runtime, kinds, this.fleet.crdChangedAtMs);
    for (const kind of kinds) {
      const sink: Sink = {
        set: (ref, object) => this.set(kind, ref, object),
        saw: (object, gone) => this.saw(kind, object, gone),
        interrupted: kind === MEMBER ? () => this.interruptHeartbeats() : undefined,
        relisted: BUDGET_KINDS.includes(kind) ? () => this.crds?.noteBudgetRemoved() : undefined,
      };
      // KubeFleet's evictions are watched only by a hub that was told to answer them, which needs their CRD.
      const mirror = new Mirror(kind, store, runtime, sink, kind.optional && kind !== KUBEFLEET_EVICTION);
      const write = (ref: ObjectRef): Promise<Stored> => touch(store, runtime, kind, ref);
      const barrier = new Barrier(mirror, { store, runtime, signal, listUpTo, timeoutMs, touch: write });
      this.watched.set(kind, { mirror, barrier });
    }
  }

  /** Resolves when the signal has aborted and every watch has ended. */
  async run(): Promise<void> {
    // First, so that a hub that is merely starting never blames its CRDs.
    if (this.crds) await this.crds.check();
    await Promise.all([
      this.crds?.keepChecking(this.signal),
      ...this.mirrors().map((mirror) => mirror.run(this.signal)),
    ]);
  }

  on<Name extends keyof Events>(name: Name, until: AbortSignal, listener: (...args: Events[Name]) => void): void {
    const events = this.events as EventEmitter;
    events.on(name, listener as () => void);
    until.addEventListener('abort', () => events.off(name, listener as () => void));
  }

  /** What listens only reports, so its fault never reaches the work. */
  announce<Name extends keyof Deeds>(name: Name, ...args: Deeds[Name]): void {
    try {
      (this.events as EventEmitter).emit(name, ...args);
    } catch (error) {
      this.options.runtime.log.error({ err: error }, `a listener to "${name}" failed`);
    }
  }

  /** How long the quietest watch has given no sign of life. */
  ageMs(): number {
    return this.options.runtime.now() - Math.min(...this.mirrors().map(({ heardAtMs }) => heardAtMs));
  }

  /** Empty unless the CRDs are, or may be, too old to hold what this hub would record. */
  get crdProblems(): readonly string[] {
    return this.crds?.problems ?? [];
  }

  /** False while any kind is unlisted or half listed, or the CRDs are not new enough. */
  get synced(): boolean {
    return this.crdProblems.length === 0 && this.mirrors().every(({ synced }) => synced);
  }

  async whenSynced(until: AbortSignal): Promise<void> {
    while (!this.synced) {
      await Promise.all(this.mirrors().map((mirror) => mirror.reach('0', until)));
      if (this.crdProblems.length === 0) continue;
      if (until.aborted) throw new ApiError('Unavailable', this.crdProblems.join('; '));
      await sleep(this.options.runtime, CRD_WAIT_MS, until);
    }
  }

  /** Empty when the view is being kept up to date. */
  problems(): string[] {
    const problems = [...new Set(this.mirrors().flatMap(({ problem }) => problem ?? []))];
    // A watch's own problem, such as a missing CRD, says more.
    if (problems.length === 0) problems.push(...this.crdProblems);
    return problems.length > 0 || this.synced ? problems : ['still reading the fleet'];
  }

  of(kind: Kind): { mirror: Mirror; barrier: Barrier } {
    const watched = this.watched.get(kind);
    if (!watched) throw new Error(`${kind.kind} is not watched`);
    return watched;
  }

  /**
   * Resolves once every write to the kind that was acknowledged before this call is in the view.
   * Rejects if an object could not be read, unless `matters` says that the caller can do without it.
   */
  async fresh(
    kind: Kind,
    { readOnly = false, matters }: { readOnly?: boolean; matters?: (ref: ObjectRef) => boolean } = {},
  ): Promise<void> {
    const { mirror, barrier } = this.of(kind);
    const passed = (barrier.isFree || !readOnly) && (await barrier.pass(mirror.nextRef()));
    if (!passed) await barrier.passByList();
    const problem = this.unreadableOf(kind, matters);
    if (problem !== undefined) throw new ApiError('Unavailable', problem);
  }

  /** Names an object of the kind that the view could not take in, if there is one. */
  unreadableOf({ kind }: Kind, matters: (ref: ObjectRef) => boolean = () => true): string | undefined {
    return this.unreadable.by('kind', kind).find(({ ref }) => matters(ref))?.problem;
  }

  /** True until the CRDs have been read since a budget last left the view. It may have gone with its CRD. */
  get mustReadCrds(): boolean {
    return this.crds?.isCurrent === false;
  }

  async readCrds(): Promise<void> {
    await this.crds?.read();
  }

  /** Puts the result of a write or a direct read in the view at once. */
  async keep<T extends Manifest, Result extends Stored<T> | undefined>(
    kind: Kind<T>,
    request: Promise<Result>,
  ): Promise<Result> {
    const object = await request;
    if (object) this.of(kind).mirror.assume(object);
    return object;
  }

  /** Reads an eviction directly. A new one of the same name is left to the watch, or it would overtake older ones. */
  async reread(known: Identity): Promise<Eviction | undefined> {
    const eviction = await this.options.store.get(EVICTION, { name: known.name });
    if (eviction?.metadata.uid === known.uid) return this.keep(EVICTION, Promise.resolve(eviction));
    this.forget(known);
    return undefined;
  }

  /** Takes an eviction that is known to be gone out of the view at once. */
  forget({ name, uid }: Identity): void {
    if (this.evictions.get(name)?.metadata.uid === uid) this.set(EVICTION, { name }, undefined);
  }

  private mirrors(): Mirror[] {
    return [...this.watched.values()].map(({ mirror }) => mirror);
  }

  private interruptHeartbeats(): void {
    this.fleet.heartbeats?.interrupt();
    this.health.recheck();
  }

  private saw(kind: Kind, object: Stored, gone: boolean): void {
    // A list or a direct read may have overtaken the watch, and so passed over a moment in which the copy's state differed.
    const held =
      kind === BINDING || kind === NAMESPACED_BINDING ? this.fleet.bindings.get(keyOf(object.metadata)) : undefined;
    if (held && !isAtLeast(object.metadata.resourceVersion, held.version))
      this.logFailure(kind, object.metadata, () => this.fleet.noteSkipped(object as Stored<Binding>));
    this.events.emit('saw', kind, object, gone);
  }

  private set(kind: Kind, ref: ObjectRef, object: Stored | undefined): void {
    if (!object && BUDGET_KINDS.includes(kind)) this.crds?.noteBudgetRemoved();
    let touched: Touched = {};
    const problem = this.logFailure(kind, ref, () => (touched = this.file(kind, ref, object)));
    this.unreadable.set(
      `${kind.kind} ${keyOf(ref)}`,
      problem === undefined ? undefined : { kind: kind.kind, ref, problem },
    );
    if (problem !== undefined) return;
    if (kind === MEMBER) this.health.recheck();
    this.logFailure(kind, ref, () => {
      this.events.emit('set', kind, ref, object);
      if (touched.placements) this.events.emit('touched', touched);
    });
  }

  /** One object that cannot be read must not stop the watch for all the others. Gives what went wrong, if anything did. */
  private logFailure({ kind }: Kind, ref: ObjectRef, work: () => unknown): string | undefined {
    try {
      work();
      return undefined;
    } catch (error) {
      const problem = `${kind} ${keyOf(ref)} cannot be read: ${messageOf(error)}`;
      this.options.runtime.log.error({ kind, name: keyOf(ref) }, problem);
      return problem;
    }
  }

  private file(kind: Kind, ref: ObjectRef, object: Stored | undefined): Touched {
    if (kind === BUDGET || kind === NAMESPACED_BUDGET) {
      this.budgetStatuses.set(idOf({ ...ref, kind: kind.kind }), object?.status as BudgetStatus | undefined);
    }
    if (kind === DRAIN) this.drains.set(ref.name, object as Drain | undefined);
    if (kind === EVICTION) this.evictions.set(ref.name, object as Eviction | undefined);
    if (kind === KUBEFLEET_EVICTION)
      this.kubeFleetEvictions.set(ref.name, object as Stored<KubeFleetEviction> | undefined);
    return this.fleet.set(kind, ref, object, !this.of(kind).mirror.synced);
  }
}
