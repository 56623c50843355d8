// A stand-in for KubeFleet's scheduler and member agents, for trying unmoor without a fleet. Nothing is delivered anywhere.
import { unless } from '#api/errors';
import { GROUP, typeOf } from '#api/kind';
import { keyOf, labelOf, refOf, timestamp } from '#api/object';
import { isDead } from '#engine/snapshot';
import type { BindingFacts } from '#fleet/binding';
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
import { pickClusters } from '#fleet/scheduler/picks';
import { allOf, nonce } from './runtime.js';
import { View, type ViewOptions } from './view/view.js';
import { WorkQueue } from './work-queue.js';

const KINDS = [MEMBER, PLACEMENT, NAMESPACED_PLACEMENT, BINDING, NAMESPACED_BINDING];
const SIMULATED = `${GROUP}/simulated`;
const KUBEFLEET_PREFIX = 'kubernetes-fleet.io/';

export interface StandInOptions extends ViewOptions {
  /** How long a new copy takes to become available. Cleaning up takes half as long. Default 2000. */
  readonly delayMs?: number;
}

/** Finishes deletions, places the copies that placements lack, and turns its own available after a delay. */
export class StandIn {
  private readonly stopping = new AbortController();
  private readonly view: View;
  private readonly queue: WorkQueue;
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
    await Promise.all([this.running, this.queue.stopped()]);
  }

  private async attend(key: string): Promise<number> {
    const { view } = this;
    const { runtime, store } = this.options;
    await view.whenSynced(this.stopping.signal);
    const picks = (): string[] => {
      const placement = view.fleet.placements.get(key);
      return placement ? pickClusters(view.fleet, placement, runtime.now()) : [];
    };
    // One apply brings a placement and its bindings, which must not be placed a second time.
    if (store.latestVersion && picks().length > 0) await allOf(KINDS.map((kind) => view.fresh(kind)));
    await allOf(picks().map((cluster) => this.place(key, cluster)));
    return Math.min(
      ...(await Promise.all(view.fleet.bindings.by('placement', key).map((binding) => this.tend(binding)))),
    );
  }

  private async place(key: string, cluster: string): Promise<void> {
    const { store, runtime } = this.options;
    const { name, namespace } = refOf(key);
    const kind = kindsIn(namespace).binding;
    const metadata = {
      name: `${`${name}-${cluster}`.slice(0, 240).replace(/[.-]+$/, '')}-${nonce(runtime).slice(-6)}`,
      namespace,
      labels: { [PLACEMENT_LABEL]: name, [SIMULATED]: 'true' },
      finalizers: [`${KUBEFLEET_PREFIX}work-cleanup`],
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
      spec: { state: 'Bound', targetCluster: cluster, ...required },
    };
    await this.view.keep(kind, store.create(kind, binding));
  }

  /** Gives when the binding next needs tending. */
  private async tend(binding: BindingFacts): Promise<number> {
    const { store, runtime, delayMs = 2000 } = this.options;
    const { deletion, servingSinceMs, failedAtMs, slot, version: resourceVersion } = binding;
    const [key, nowMs, kind] = [keyOf(binding), runtime.now(), kindsIn(binding.namespace).binding];
    const others = deletion?.finalizers.filter((name) => !name.startsWith(KUBEFLEET_PREFIX)) ?? [];
    const starting = this.ours.has(key) && servingSinceMs === undefined && failedAtMs === undefined;
    const needsStep = deletion ? others.length < deletion.finalizers.length : starting;
    if (!needsStep || isDead(this.view.fleet.healthOf(slot, nowMs))) return Infinity;

    const step = deletion ? 'clean up' : 'start';
    if (this.due.get(key)?.step !== step) this.due.set(key, { step, atMs: nowMs + (deletion ? delayMs / 2 : delayMs) });
    const atMs = this.due.get(key)?.atMs ?? nowMs;
    if (atMs > nowMs) return atMs;

    const ready = {
      status: 'True',
      reason: 'Simulated',
      message: '',
      observedGeneration: 1,
      lastTransitionTime: timestamp(nowMs),
    };
    const conditions = ['Applied', 'Available'].map((type) => ({ type, ...ready }));
    const write = deletion
      ? store.patch(kind, binding, { metadata: { resourceVersion, finalizers: others } })
      : store.patch(kind, binding, { status: { conditions } }, 'status');
    await unless(write, 'NotFound');
    return Infinity;
  }
}
