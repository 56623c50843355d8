import { BINDING, MEMBER, NAMESPACED_BINDING, NAMESPACED_PLACEMENT, PLACEMENT, PLACEMENT_LABEL } from '#fleet/kinds';
import { CORDON } from '#fleet/taints';
import * as build from '../../support/objects.js';
import { keyOf } from '../history.js';
import { KINDS, type Stage } from '../stage.js';
import { START_MS } from '../timeline.js';
import { bindingConditions, bindingOf, memberStatus, policyOf } from './manifests.js';

export const kindOf = (object: any) => KINDS.find(({ kind }) => kind === object.kind)!;

export const isCordoned = (member: any): boolean => member.spec.taints?.[0]?.key === CORDON.key;

/** Plays KubeFleet: it makes the fleet, and keeps placing, starting and cleaning up copies at its own pace. */
export class SimulatedFleet {
  readonly clusters: string[];
  readonly keys: string[];
  private readonly finalizers: string[] | undefined;
  private readonly replaces: boolean;
  private readonly paceMs: number;
  private readonly zones: number;
  private cancelChore?: () => void;
  private serial = 0;

  constructor(private readonly stage: Stage) {
    const { dice } = stage;
    this.clusters = build.clusterNames(dice.pick(3, 4, 4, 5, 6));
    this.keys = ['web', 'db'].slice(0, dice.pick(1, 1, 1, 2)).map((name) => (dice.chance(0.3) ? `shop/${name}` : name));
    this.finalizers = dice.chance(0.5) ? [build.CLEANUP] : undefined;
    this.replaces = dice.chance(0.75);
    this.paceMs = dice.pick(30, 1000, 20_000);
    this.zones = dice.between(2, 3);
  }

  async create(): Promise<void> {
    const { dice } = this.stage;
    const members = this.clusters.map((name) =>
      build.member(name, { labels: dice.chance(0.03) ? {} : this.labelsOf(name), status: memberStatus('healthy') }),
    );
    await this.apply(...members, ...this.keys.flatMap((key) => this.placementWithCopies(key)));
    this.stage.listeners.add(({ kind }) => {
      if (!this.cancelChore && /Binding|Member|Placement$/.test(kind)) this.tend();
    });
  }

  labelsOf(cluster: string): object {
    const index = this.clusters.indexOf(cluster);
    return { [build.ZONE]: `z${index % this.zones}`, [build.SHARD]: `s${index < this.clusters.length / 2 ? 0 : 1}` };
  }

  placementWithCopies(key: string): any[] {
    const { dice } = this.stage;
    const policy = policyOf(dice, this.clusters);
    const clusters = policy?.clusterNames ?? dice.some(this.clusters, policy?.numberOfClusters ?? Infinity);
    const copies = clusters.map((cluster: string) => {
      const state = dice.chance(0.9) ? 'available' : dice.pick('failed', 'unready', 'starting');
      return this.copyOn(key, cluster, 'Bound', bindingConditions(state, 1, START_MS - 60_000));
    });
    return [
      { ...build.placement(key, policy, { tier: dice.pick('gold', 'gold', 'tin') }), spec: { policy } },
      ...copies,
    ];
  }

  /** It takes the name of the binding that was there before, if that is free. */
  copyOn(key: string, cluster: string, state: string, conditions: any[]): any {
    const copy = bindingOf(key, cluster, { state, conditions, finalizers: this.finalizers });
    if (this.stage.history.get(copy.kind, keyOf(copy.metadata)))
      copy.metadata.name = `${copy.metadata.name}-${++this.serial}`;
    return copy;
  }

  apply(...objects: any[]): Promise<unknown> {
    return this.stage.store.apply(objects.map((object) => ({ kind: kindOf(object), object, source: 'the world' })));
  }

  patch(object: any, patch: object, part?: 'status'): Promise<any> {
    return this.stage.store.patch(kindOf(object), object.metadata, patch, part);
  }

  delete(object: any): Promise<void> {
    return this.stage.store.delete(kindOf(object), object.metadata);
  }

  report(binding: any, state: Parameters<typeof bindingConditions>[0]): Promise<unknown> {
    const conditions = bindingConditions(state, binding.metadata.generation, this.stage.timeline.nowMs);
    return this.patch(binding, { status: { conditions } }, 'status');
  }

  members(): any[] {
    return this.stage.history.all(MEMBER.kind);
  }

  placements(): any[] {
    return this.stage.history.all(PLACEMENT.kind, NAMESPACED_PLACEMENT.kind);
  }

  bindings(key?: string): any[] {
    const all = this.stage.history.all(BINDING.kind, NAMESPACED_BINDING.kind);
    return key === undefined ? all : all.filter((binding) => placementOf(binding) === key);
  }

  /** Does one chore after a while, and goes on for as long as there are any. */
  tend(): void {
    const { dice, timeline, healed } = this.stage;
    this.cancelChore?.();
    this.cancelChore = timeline.after(dice.spread(5, healed ? 100 : this.paceMs), () => {
      this.cancelChore = undefined;
      return dice.any(this.chores())?.();
    });
  }

  private chores(): (() => Promise<unknown>)[] {
    const upkeep = this.bindings().flatMap((binding) => {
      const { metadata, spec, status } = binding;
      const { reason, observedGeneration } = status.conditions[0] ?? {};
      if (metadata.deletionTimestamp) return () => this.patch(binding, { metadata: { finalizers: null } });
      if (spec.state === 'Unscheduled') return () => this.delete(binding);
      if (spec.state === 'Scheduled') return () => this.patch(binding, { spec: { state: 'Bound' } });
      const due = observedGeneration !== metadata.generation || reason === 'ApplyPending';
      return due || (this.stage.healed && reason !== 'AllWorkAreAvailable')
        ? () => this.report(binding, 'available')
        : [];
    });
    return [...upkeep, ...(this.replaces ? this.placements().flatMap((placement) => this.vacancies(placement)) : [])];
  }

  private vacancies({ metadata, spec: { policy } }: any): (() => Promise<unknown>)[] {
    const key = keyOf(metadata);
    const taken = this.bindings(key)
      .filter((binding) => !binding.metadata.deletionTimestamp)
      .map(({ spec }) => spec.targetCluster);
    if (metadata.deletionTimestamp || taken.length >= (policy?.numberOfClusters ?? Infinity)) return [];
    return this.members()
      .filter((member) => policy?.clusterNames?.includes(member.metadata.name) ?? !isCordoned(member))
      .filter(({ metadata: { name, deletionTimestamp } }) => !deletionTimestamp && !taken.includes(name))
      .map((member) => () => this.apply(this.copyOn(key, member.metadata.name, 'Scheduled', [])));
  }
}

export function placementOf({ metadata }: any): string {
  return keyOf({ name: metadata.labels[PLACEMENT_LABEL], namespace: metadata.namespace });
}
