// A stand-in for KubeFleet's scheduler and member agents, for trying unmoor without a fleet. Nothing is delivered anywhere.
// It writes only states that KubeFleet's own agents were recorded writing, on a shorter clock.
import { unless } from '#api/errors';
import { GROUP, typeOf } from '#api/kind';
import { keyOf, labelOf, refOf, timestamp } from '#api/object';
import { isOutOfContact } from '#engine/snapshot';
import type { BindingFacts } from '#fleet/binding';
import { KUBEFLEET_FINALIZER_PREFIX } from '#fleet/drain/cleanup';
import {
  BINDING,
  kindsIn,
  MEMBER,
  NAMESPACED_BINDING,
  NAMESPACED_PLACEMENT,
  PLACEMENT,
  PLACEMENT_LABEL,
  type Binding,
} from '#fleet/kinds';
import { wouldLackNamespace } from '#fleet/namespaces';
import type { PlacementFacts } from '#fleet/placement';
import { pickClusters, unscheduledOn } from '#fleet/scheduler/picks';
import { allOf, nonce } from './runtime.js';
import { cleanUpWorks, leaveWork, WORK_CLEANUP } from './stand-in-works.js';
import { View, type ViewOptions } from './view/view.js';
import { WorkQueue } from './work-queue.js';

const KINDS = [MEMBER, PLACEMENT, NAMESPACED_PLACEMENT, BINDING, NAMESPACED_BINDING];
const SIMULATED = `${GROUP}/simulated`;
const SCHEDULER_CLEANUP = `${KUBEFLEET_FINALIZER_PREFIX}scheduler-crb-cleanup`;
const AVAILABLE = { Applied: 'AllWorkHaveBeenApplied', Available: 'AllWorkAreAvailable' };

export interface StandInOptions extends ViewOptions {
  /** How long a new copy takes to become available. Cleaning up takes half as long. Default 2000. */
  readonly delayMs?: number;
}

/** Finishes deletions, places the copies that placements lack, and turns its own available after a delay. */
export class StandIn {
  private readonly stopping = new AbortController();
  private readonly view: View;
  private readonly queue: WorkQueue;
  private readonly works: WorkQueue;
  /** By binding key: when its next step is due. */
  private readonly due = new Map<string, { step: string; atMs: number }>();
  private readonly ours = new Set<string>();
  private running: Promise<void> = Promise.resolve();

  constructor(private readonly options: StandInOptions) {
    const { signal } = this.stopping;
    const view = (this.view = new View(options, KINDS, signal));
    this.queue = new WorkQueue({
      subject: 'simulated',
      concurrency: 8,
      runtime: options.runtime,
      signal,
      work: (key) => this.attend(key),
    });
    this.works = cleanUpWorks({ ...options, view, signal });
    view.on('set', signal, (kind, ref, object) => {
      if (kind !== BINDING && kind !== NAMESPACED_BINDING) return;
      if (labelOf(object?.metadata.labels, SIMULATED)) this.ours.add(keyOf(ref));
      else this.ours.delete(keyOf(ref));
      if (!object) this.due.delete(keyOf(ref));
    });
    view.on('touched', signal, ({ placements = [], members }) => {
      const keys = members ? [...view.fleet.placements.values()].map(({ key }) => key) : placements;
      for (const key of keys) if (key !== undefined) this.queue.add(key);
    });
  }

  start(): void {
    this.running = this.view.run();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all([this.running, this.queue.stopped(), this.works.stopped()]);
  }

  private async attend(key: string): Promise<number> {
    const { view } = this;
    const { runtime, store } = this.options;
    await view.whenSynced(this.stopping.signal);
    const picks = (): [PlacementFacts, string][] => {
      const placement = view.fleet.placements.get(key);
      return placement ? pickClusters(view.fleet, placement, runtime.now()).map((cluster) => [placement, cluster]) : [];
    };
    // One apply brings a placement and its bindings, which must not be placed a second time.
    if (store.latestVersion && picks().length > 0) await allOf(KINDS.map((kind) => view.fresh(kind)));
    await allOf(picks().map(([placement, cluster]) => this.place(placement, cluster)));
    return Math.min(
      ...(await Promise.all(view.fleet.bindings.by('placement', key).map((binding) => this.tend(binding)))),
    );
  }

  private async place({ key, external }: PlacementFacts, cluster: string): Promise<void> {
    const { store, runtime } = this.options;
    const { name, namespace } = refOf(key);
    const kind = kindsIn(namespace).binding;
    const unscheduled = unscheduledOn(this.view.fleet, key, cluster);
    if (unscheduled) {
      const spec = { state: external && !unscheduled.placed ? 'Scheduled' : 'Bound' };
      await this.view.keep(
        kind,
        store.patch(kind, unscheduled, { metadata: { labels: { [SIMULATED]: 'true' } }, spec }),
      );
      return;
    }
    const metadata = {
      name: `${`${name}-${cluster}`.slice(0, 240).replace(/[.-]+$/, '')}-${nonce(runtime).slice(-6)}`,
      namespace,
      labels: { [PLACEMENT_LABEL]: name, [SIMULATED]: 'true' },
      finalizers: external ? [SCHEDULER_CLEANUP] : [SCHEDULER_CLEANUP, WORK_CLEANUP],
    };
    const required = {
      resourceSnapshotName: 'simulated',
      schedulingPolicySnapshotName: 'simulated',
      clusterDecision: {
        clusterName: cluster,
        selected: true,
        reason: 'picked by the stand-in of unmoor serve --simulate',
      },
    };
    const binding: Binding = {
      ...typeOf(kind),
      metadata,
      // Under the External strategy only a staged update run would bind it, and the stand-in starts none.
      spec: { state: external ? 'Scheduled' : 'Bound', targetCluster: cluster, ...required },
    };
    await this.view.keep(kind, store.create(kind, binding));
  }

  /** Gives when the binding next needs tending. */
  private async tend(binding: BindingFacts): Promise<number> {
    const { store, runtime, delayMs = 2000 } = this.options;
    const { fleet } = this.view;
    const { deletion, servingSinceMs, reportsFailure, placed, slot, generation, version: resourceVersion } = binding;
    const [key, nowMs, kind] = [keyOf(binding), runtime.now(), kindsIn(binding.namespace).binding];
    const placement = fleet.placements.get(binding.placement ?? '');
    const silent = isOutOfContact(fleet.healthOf(slot, nowMs));
    const others = deletion?.finalizers.filter((name) => !name.startsWith(KUBEFLEET_FINALIZER_PREFIX)) ?? [];
    const starting = this.ours.has(key) && placed && servingSinceMs === undefined && !reportsFailure;
    const canStart = (): boolean => !silent && !(placement && wouldLackNamespace(fleet, placement, slot));
    const needsStep = deletion ? others.length < deletion.finalizers.length : starting && canStart();
    if (!needsStep) return Infinity;

    const step = deletion ? 'clean up' : 'start';
    if (this.due.get(key)?.step !== step) this.due.set(key, { step, atMs: nowMs + (deletion ? delayMs / 2 : delayMs) });
    const atMs = this.due.get(key)?.atMs ?? nowMs;
    if (atMs > nowMs) return atMs;

    if (deletion) {
      // KubeFleet lets a deleted binding go whatever the member did. Only its Work waits for a member that is silent.
      if (silent && placed) await this.leaveWork(binding);
      await unless(store.patch(kind, binding, { metadata: { resourceVersion, finalizers: others } }), 'NotFound');
      return Infinity;
    }
    const met = { status: 'True', message: '', observedGeneration: generation, lastTransitionTime: timestamp(nowMs) };
    const conditions = Object.entries(AVAILABLE).map(([type, reason]) => ({ type, reason, ...met }));
    await unless(store.patch(kind, binding, { status: { conditions } }, 'status'), 'NotFound');
    return Infinity;
  }

  private async leaveWork(binding: BindingFacts): Promise<void> {
    await leaveWork(this.options.store, binding);
    // The member may have come back meanwhile.
    this.works.add(binding.slot);
  }
}
