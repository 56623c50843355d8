// Imitates KubeFleet's scheduler and member agents, for trying unmoor without a fleet. Nothing is delivered anywhere.
// It writes only states that KubeFleet's own agents were recorded writing, but moves through them faster.
import { ignoreNotFound } from '#api/errors';
import { GROUP, typeOf } from '#api/kind';
import { keyOf, labelOf, refOf, timestamp } from '#api/object';
import { isOutOfContact } from '#engine/model';
import { wouldLackNamespace } from '#fleet/namespaces';
import { otherFinalizersOf, type BindingFacts } from '#kubefleet/binding';
import {
  BINDING_KINDS,
  kindsIn,
  MEMBER,
  PLACEMENT_KINDS,
  PLACEMENT_LABEL,
  PREVIOUS_STATE_ANNOTATION,
  SCHEDULER_FINALIZER,
  type Binding,
} from '#kubefleet/kinds';
import type { PlacementFacts } from '#kubefleet/placement';
import { pickClusters, unscheduledOn } from '#kubefleet/scheduler/picks';
import { Cache, type CacheOptions } from '#runtime/cache';
import { Reconciler, watchFleet } from '#runtime/reconciler';
import { allOf, nonce } from '#runtime/runtime';
import type { Result } from '#runtime/work-queue';
import { FakeMemberAgents, leaveWork, WORK_CLEANUP } from './fake-works.js';

const KINDS = [MEMBER, ...PLACEMENT_KINDS, ...BINDING_KINDS];
const SIMULATED = `${GROUP}/simulated`;
const AVAILABLE = { Applied: 'AllWorkHaveBeenApplied', Available: 'AllWorkAreAvailable' };

export interface FakeFleetOptions extends CacheOptions {
  /** How long a new copy takes to become available. Cleaning up takes half as long. Default 2000. */
  readonly delayMs?: number;
}

/** Creates the bindings that placements lack, marks those available after a delay, and finalizes deleted bindings. */
export class FakeFleet extends Reconciler {
  private readonly agents = new FakeMemberAgents(this.context);
  /** By binding key: when its next step is due. */
  private readonly due = new Map<string, { step: string; atMs: number }>();
  private readonly ours = new Set<string>();
  /** By placement key. */
  private readonly generations = new Map<string, number>();
  /** The placements whose spec has changed since they were last reconciled. */
  private readonly edited = new Set<string>();
  private running: Promise<void> = Promise.resolve();

  protected readonly watches = [
    watchFleet(({ placements = [], members }) => (members ? this.context.cache.fleet.placements.keys() : placements)),
  ];

  constructor(
    private readonly options: FakeFleetOptions,
    private readonly stopping = new AbortController(),
  ) {
    const { signal } = stopping;
    super({ ...options, signal, cache: new Cache(options, KINDS, signal) }, { subject: 'simulated', concurrency: 8 });
  }

  override start(): this {
    const { cache, signal } = this.context;
    this.agents.start();
    cache.on('changed', signal, (kind, ref, object) => {
      if (PLACEMENT_KINDS.includes(kind)) this.notePlacement(keyOf(ref), object?.metadata.generation);
      if (!BINDING_KINDS.includes(kind)) return;
      if (labelOf(object?.metadata.labels, SIMULATED)) this.ours.add(keyOf(ref));
      else this.ours.delete(keyOf(ref));
      if (!object) this.due.delete(keyOf(ref));
    });
    super.start();
    this.running = cache.run();
    return this;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.running, this.queue.stopped(), this.agents.queue.stopped()]);
  }

  protected async reconcile(key: string): Promise<Result> {
    const { cache, runtime, store } = this.context;
    await cache.whenSynced(this.stopping.signal);
    const { placements, bindings } = cache.fleet;
    const clustersFor = (placement: PlacementFacts): string[] => pickClusters(cache.fleet, placement, runtime.now());
    const cached = placements.get(key);
    // One apply may hold a placement and its bindings. Those must reach the cache before any are created for it.
    if (store.latestVersion && cached && clustersFor(cached).length > 0)
      await allOf(KINDS.map((kind) => cache.passBarrier(kind)));
    const placement = placements.get(key);
    if (placement && this.edited.has(key)) await this.trimReplacement(placement);
    this.edited.delete(key);
    await allOf(placement ? clustersFor(placement).map((cluster) => this.place(placement, cluster)) : []);
    const dueAtMs = await Promise.all(bindings.by('placement', key).map((binding) => this.advanceBinding(binding)));
    return this.requeueAt(Math.min(...dueAtMs));
  }

  private notePlacement(key: string, generation: number | undefined): void {
    const before = this.generations.get(key);
    if (generation === undefined) this.generations.delete(key);
    else this.generations.set(key, generation);
    if (before === undefined || before === generation) return;
    this.edited.add(key);
    this.queue.add(key);
  }

  /** An edit of the spec wakes KubeFleet's scheduler, which unschedules an extra binding. Its rollout then deletes that. */
  private async trimReplacement({ key, expected = Infinity }: PlacementFacts): Promise<void> {
    const { store, cache } = this.context;
    const wanted = cache.fleet.bindings.by('placement', key).filter((each) => each.wanted && !each.leaving);
    const extra = wanted.find(({ isReplacement }) => isReplacement);
    if (!extra || wanted.length <= expected) return;
    const kind = kindsIn(extra.namespace).binding;
    const annotations = { [PREVIOUS_STATE_ANNOTATION]: extra.placed ? 'Bound' : 'Scheduled' };
    const patch = { metadata: { resourceVersion: extra.version, annotations }, spec: { state: 'Unscheduled' } };
    await ignoreNotFound(cache.assume(kind, store.patch(kind, extra, patch)));
    await ignoreNotFound(store.delete(kind, extra));
  }

  private async place({ key, external }: PlacementFacts, cluster: string): Promise<void> {
    const { store, cache, runtime } = this.context;
    const { name, namespace } = refOf(key);
    const kind = kindsIn(namespace).binding;
    const unscheduled = unscheduledOn(cache.fleet, key, cluster);
    if (unscheduled) {
      const spec = { state: external && !unscheduled.placed ? 'Scheduled' : 'Bound' };
      await cache.assume(kind, store.patch(kind, unscheduled, { metadata: { labels: { [SIMULATED]: 'true' } }, spec }));
      return;
    }
    const metadata = {
      name: `${`${name}-${cluster}`.slice(0, 240).replace(/[.-]+$/, '')}-${nonce(runtime).slice(-6)}`,
      namespace,
      labels: { [PLACEMENT_LABEL]: name, [SIMULATED]: 'true' },
      finalizers: external ? [SCHEDULER_FINALIZER] : [SCHEDULER_FINALIZER, WORK_CLEANUP],
    };
    const reason = 'picked by the stand-in of unmoor serve --simulate';
    const spec = {
      // Under the External strategy only a staged update run would bind it, and the fake fleet starts none.
      state: external ? 'Scheduled' : 'Bound',
      targetCluster: cluster,
      resourceSnapshotName: 'simulated',
      schedulingPolicySnapshotName: 'simulated',
      clusterDecision: { clusterName: cluster, selected: true, reason },
    } as const;
    const binding: Binding = { ...typeOf(kind), metadata, spec };
    await cache.assume(kind, store.create(kind, binding));
  }

  /** Takes the step that is due for the binding, if any, and returns when its next step is due. */
  private async advanceBinding(binding: BindingFacts): Promise<number> {
    const { store, runtime, delayMs = 2000 } = this.options;
    const { fleet } = this.context.cache;
    const { deletion, servingSinceMs, reportsFailure, placed, slot, generation, version: resourceVersion } = binding;
    const [key, nowMs, kind] = [keyOf(binding), runtime.now(), kindsIn(binding.namespace).binding];
    const placement = fleet.placements.get(binding.placement ?? '');
    if (binding.isReplacement && binding.wanted && !placed && !deletion && placement) {
      // KubeFleet's rollout binds a binding that is Scheduled, whoever created it, if the strategy leaves room for it.
      const delivered = fleet.bindings.by('placement', placement.key).filter((each) => each.placed);
      if (placement.external || (placement.noSurge && delivered.length >= (placement.expected ?? 0))) return Infinity;
      const metadata = {
        resourceVersion,
        labels: { [SIMULATED]: 'true' },
        finalizers: [SCHEDULER_FINALIZER, WORK_CLEANUP],
      };
      const spec = { state: 'Bound', resourceSnapshotName: 'simulated' };
      await ignoreNotFound(this.context.cache.assume(kind, store.patch(kind, binding, { metadata, spec })));
      return Infinity;
    }
    const silent = isOutOfContact(fleet.healthOf(slot, nowMs));
    const others = otherFinalizersOf(binding);
    const starting = this.ours.has(key) && placed && servingSinceMs === undefined && !reportsFailure;
    const canStart = (): boolean => !silent && !(placement && wouldLackNamespace(fleet, placement, slot));
    const needsStep = deletion ? others.length < deletion.finalizers.length : starting && canStart();
    if (!needsStep) return Infinity;

    const step = deletion ? 'clean up' : 'start';
    if (this.due.get(key)?.step !== step) this.due.set(key, { step, atMs: nowMs + (deletion ? delayMs / 2 : delayMs) });
    const atMs = this.due.get(key)?.atMs ?? nowMs;
    if (atMs > nowMs) return atMs;

    if (deletion) {
      // KubeFleet finalizes a binding even if its member is silent. Only the binding's Work waits for that member.
      if (silent && placed) await this.leaveWork(binding);
      await ignoreNotFound(store.patch(kind, binding, { metadata: { resourceVersion, finalizers: others } }));
      return Infinity;
    }
    const met = { status: 'True', message: '', observedGeneration: generation, lastTransitionTime: timestamp(nowMs) };
    const conditions = Object.entries(AVAILABLE).map(([type, reason]) => ({ type, reason, ...met }));
    await ignoreNotFound(store.patch(kind, binding, { status: { conditions } }, 'status'));
    return Infinity;
  }

  private async leaveWork(binding: BindingFacts): Promise<void> {
    await leaveWork(this.options.store, binding);
    // The member may have come back meanwhile.
    this.agents.queue.add(binding.slot);
  }
}
