import { isDeepStrictEqual } from 'node:util';
import { isDrainFinished, isOver } from '#api/codes';
import { unless } from '#api/errors';
import { DRAIN, EVICTION, LEDGER, MEMBER_BUDGET } from '#api/kind';
import type { DrainStatus } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import { ownerOf, plain, type Stored } from '#api/object';
import { advance, type Step } from '#fleet/drain/advance';
import { BINDING, MEMBER, NAMESPACED_BINDING, NAMESPACED_PLACEMENT, PLACEMENT } from '#fleet/kinds';
import { MEMBER_LEDGER } from '#fleet/outages';
import { deleteAsSeen } from '#store/port';
import type { Context, Controller } from '../context.js';
import { allOf, elapsedMs } from '../runtime.js';
import { isLive, type Drain, type Eviction } from '../view/view.js';
import { WorkQueue } from '../work-queue.js';
import { planFiling } from './filing.js';
import { WorkLists } from './works.js';

const COALESCE_MS = 10;
/** A change of counts alone is written no more often than this. */
const PROGRESS_EVERY_MS = 250;
/** Timeouts and windows are noticed by looking at the view again, which costs no request. */
const TICK_MS = 1000;

/** Moves each drain on: its status is the record, and its evictions follow from that. */
export class DrainController implements Controller {
  private readonly queue: WorkQueue;
  private readonly running = new Set<string>();
  private readonly wrote = new Map<string, { atMs: number; outline: string }>();
  /** By drain. */
  private readonly works = new Map<string, WorkLists>();
  private justFiled = { sinceMs: 0, names: new Set<string>() };

  constructor(
    private readonly context: Context,
    private readonly refusedCordons: ReadonlyMap<string, string>,
  ) {
    const { view, runtime, signal } = context;
    const work = (name: string, failures: number): Promise<number | undefined> => this.attend(name, failures > 0);
    const queue = (this.queue = new WorkQueue({ subject: 'drain', concurrency: 8, runtime, signal, work }));
    view.on('set', signal, (kind, { name }, object) => {
      const owner = kind === DRAIN ? name : kind === EVICTION && object ? ownerOf(object, DRAIN)?.name : undefined;
      for (const drain of [...this.running, ...(owner ? [owner] : [])]) queue.addAfter(drain, COALESCE_MS);
    });
    for (const { metadata } of view.drains.values()) queue.add(metadata.name);
    for (const name of view.evictions.groups('drain')) queue.add(name);
  }

  stopped(): Promise<void> {
    return this.queue.stopped();
  }

  private ownOf(drain: Drain): Eviction[] {
    const { name, uid } = drain.metadata;
    return this.context.view.evictions.by('drain', name).filter((eviction) => ownerOf(eviction, DRAIN)?.uid === uid);
  }

  private async attend(name: string, distrust: boolean): Promise<number | undefined> {
    const { store, view, runtime, signal } = this.context;
    await view.whenSynced(signal);
    if (distrust) await view.keep(DRAIN, store.get(DRAIN, { name }));
    await this.sweepOrphans(name);
    let drain = view.drains.get(name);
    if (!drain || drain.metadata.deletionTimestamp || isDrainFinished(drain)) {
      this.running.delete(name);
      this.wrote.delete(name);
      this.works.delete(name);
      if (drain)
        await this.cancel(this.ownOf(drain).filter((each) => isLive(each) && each.status?.phase !== 'Evicting'));
      return undefined;
    }
    this.running.add(name);

    // Another hub has moved the drain on. If their views differ, each would undo the other's step at once.
    const wrote = this.wrote.get(name);
    if (wrote && wrote.outline !== outline(drain.status) && elapsedMs(wrote.atMs, runtime.now()) < TICK_MS)
      return wrote.atMs + TICK_MS;

    const { status, evictable, pause } = await this.step(drain);
    if (pause) {
      await view.keep(DRAIN, store.update(DRAIN, { ...drain, spec: { ...drain.spec, paused: true } }));
      return runtime.now();
    }
    const progressDueMs = Math.min(wrote?.atMs ?? -Infinity, runtime.now()) + PROGRESS_EVERY_MS;
    let unwritten = !isDeepStrictEqual(plain(status), drain.status);
    if (unwritten && (outline(status) !== outline(drain.status) || runtime.now() >= progressDueMs)) {
      const before = drain.status;
      drain = await view.keep(DRAIN, store.updateStatus(DRAIN, { ...drain, status: plain(status) }));
      if (outline(status) !== outline(before))
        runtime.log.info({ drain: name, phase: status.phase }, status.message ?? '');
      view.announce('advanced', drain, before);
      this.wrote.set(name, { atMs: runtime.now(), outline: outline(status) });
      unwritten = false;
    }

    const { file, cancel } = planFiling(view.fleet, drain, evictable, this.ownOf(drain), runtime.now());
    const filed = this.notJustFiled(file).map((eviction) =>
      unless(view.keep(EVICTION, store.create(EVICTION, plain(eviction))), 'AlreadyExists'),
    );
    await allOf([...filed, this.cancel(cancel)]);
    return unwritten ? progressDueMs : runtime.now() + TICK_MS;
  }

  /** A hub whose view differs cancels what this one files. Filing it again at once would make the two spin. */
  private notJustFiled(evictions: readonly ClusterEviction[]): ClusterEviction[] {
    const nowMs = this.context.runtime.now();
    if (elapsedMs(this.justFiled.sinceMs, nowMs) >= TICK_MS) this.justFiled = { sinceMs: nowMs, names: new Set() };
    const { names } = this.justFiled;
    const due = evictions.filter(({ metadata }) => !names.has(metadata.name));
    for (const { metadata } of due) names.add(metadata.name);
    return due;
  }

  /** What cannot be taken back, such as "drained", is said only of a view past the barrier. */
  private async step(drain: Drain): Promise<Step> {
    const { view, runtime, signal, store } = this.context;
    const works = this.works.get(drain.metadata.name) ?? new WorkLists(store, runtime);
    this.works.set(drain.metadata.name, works);
    const observed = { refusedCordons: this.refusedCordons, works: works.latest };
    const stepNow = (): Step => advance(view.fleet, drain, this.ownOf(drain), runtime.now(), observed);
    let glimpse = stepNow();
    if (await works.refresh(glimpse.needWorks)) glimpse = stepNow();
    const before = drain.status?.clusters;
    const changed = (glimpse.status.clusters ?? []).filter(({ phase }, index) => phase !== before?.[index]?.phase);
    const ending = changed.filter(({ phase }) => isOver(phase) || phase === 'AwaitingUncordon');
    if (before && ending.length === 0 && !glimpse.pause) return glimpse;

    await allOf([
      ...[MEMBER, MEMBER_BUDGET, BINDING, NAMESPACED_BINDING].map((kind) => view.fresh(kind)),
      view.keep(LEDGER, store.get(LEDGER, { name: MEMBER_LEDGER })),
    ]);
    // Placements are not ours to write a nonce to, so they are listed only where what stays depends on them.
    if (changed.some(({ phase, kept, pinned }) => phase === 'Failed' || kept + pinned > 0) || store.latestVersion) {
      await allOf([PLACEMENT, NAMESPACED_PLACEMENT].map((kind) => view.fresh(kind, { readOnly: true })));
    }
    const emptied = ending.filter(({ name }) => works.latest.has(name)).map(({ name }) => name);
    await works.replace([...emptied, ...glimpse.needWorks]);
    await view.whenSynced(signal);
    return stepNow();
  }

  /** A hub may have no garbage collector, and an embedded one has none. */
  private async sweepOrphans(name: string): Promise<void> {
    const { store, view } = this.context;
    const notOwnedBy = (drain: Stored | undefined) => (eviction: Eviction) =>
      ownerOf(eviction, DRAIN)?.uid !== drain?.metadata.uid;
    const suspects = view.evictions.by('drain', name).filter(notOwnedBy(view.drains.get(name)));
    if (suspects.length === 0) return;
    const drain = await view.keep(DRAIN, store.get(DRAIN, { name }));
    await this.cancel(suspects.filter(notOwnedBy(drain)).filter(({ status }) => status?.phase !== 'Evicting'));
  }

  /** The version check lets a claim win, so that an eviction under way ends with a true status. */
  private cancel(evictions: readonly Eviction[]): Promise<void> {
    const { store } = this.context;
    return allOf(evictions.map((eviction) => unless(deleteAsSeen(store, EVICTION, eviction), 'Conflict')));
  }
}

/** All of a status that something acts on. */
function outline(status: DrainStatus | undefined): string {
  return JSON.stringify([status?.phase, status?.observedGeneration, status?.clusters?.map(({ phase }) => phase)]);
}
