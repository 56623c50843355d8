// The writes that start, adopt and remove replacements, and the little that is remembered between rounds about them.
import { ApiError, failedWith, ignoreNotFound, wasRefused } from '#api/errors';
import type { Replacement, Reservation } from '#api/kinds/ledger';
import { asJson, groupOf, refOf } from '#api/object';
import { clip } from '#api/words';
import { clustersToBeDrained } from '#fleet/drain/targets';
import type { FleetRequest } from '#fleet/replacement/request';
import { whyUnfit } from '#fleet/replacement/review-record';
import { readBinding, type BindingFacts } from '#kubefleet/binding';
import { kindsIn, MEMBER } from '#kubefleet/kinds';
import { ADOPTION_PATCH, finalizerPatchOf, replacementBinding } from '#kubefleet/replacement-binding';
import type { Context } from '#runtime/context';
import type { ReplacementChange } from '#runtime/domain-events';
import { fence } from '#runtime/fence';
import { elapsedMs } from '#runtime/runtime';

/** After the API server has refused to create a binding, the placement's evictions go without one for this long. */
const REFUSAL_LIFETIME_MS = 60_000;

export class Replacements {
  /** By placement: the replacement that its running round starts. Parallel rounds would otherwise pick one cluster. */
  private readonly picks = new Map<string, Replacement>();
  /** By placement. */
  private readonly refusals = new Map<string, { why: string; atMs: number }>();

  constructor(private readonly context: Context) {}

  hints(): Pick<FleetRequest, 'isToBeDrained' | 'pendingOn' | 'whyCreateRefused'> {
    const { cache, runtime } = this.context;
    let toBeDrained: Set<string> | undefined;
    return {
      isToBeDrained: (cluster) => (toBeDrained ??= clustersToBeDrained(cache.drains.values())).has(cluster),
      pendingOn: (cluster) => this.pendingOn(cluster),
      whyCreateRefused: (key) => {
        const refusal = this.refusals.get(key);
        return refusal && elapsedMs(refusal.atMs, runtime.now()) < REFUSAL_LIFETIME_MS ? refusal.why : undefined;
      },
    };
  }

  /** The watch may deliver a binding before its create is answered. It is then already part of its cluster's load. */
  private pendingOn(cluster: string): number {
    const { bindings } = this.context.cache.fleet;
    return [...this.picks].filter(
      ([key, { clusterName, bindingName }]) =>
        clusterName === cluster && !bindings.by('placement', key).some(({ name }) => name === bindingName),
    ).length;
  }

  /** Stores the record, and then creates its binding. Returns the binding's UID, or undefined if none was created. */
  async start(key: string, record: Replacement, storeRecord: () => Promise<void>): Promise<string | undefined> {
    this.picks.set(key, record);
    try {
      await storeRecord();
      return await this.create(key, record);
    } finally {
      this.picks.delete(key);
    }
  }

  private async create(key: string, { clusterName, bindingName, replaces }: Replacement): Promise<string | undefined> {
    const { store, cache, runtime } = this.context;
    // A drain cordons and then reads the records, and this reads the member after the record was written. So either
    // the drain waits for this replacement, or the cordon is seen here.
    const member = await cache.assume(MEMBER, store.get(MEMBER, { name: clusterName }));
    const [placement, siblings] = [cache.fleet.placements.get(key), cache.fleet.bindings.by('placement', key)];
    const old = siblings.find(({ uid }) => uid === replaces.uid);
    if (!member || !placement || !old || whyUnfit(cache.fleet, placement, clusterName, runtime.now())) return undefined;

    const kind = kindsIn(old.namespace).binding;
    try {
      const manifest = asJson(replacementBinding(bindingName, clusterName, old, siblings));
      const { metadata } = await cache.assume(kind, store.create(kind, manifest));
      this.announce({ step: 'Started', placement: key, clusterName, bindingName });
      return metadata.uid;
    } catch (error) {
      if (failedWith(error, 'AlreadyExists')) return undefined;
      if (!wasRefused(error)) throw error;
      const why = error.message.includes(' cannot create resource ')
        ? `unmoor lacks the right to create ${kind.plural}.${groupOf(kind)}, which the ClusterRole unmoor-replace grants (chart value rbac.replace)`
        : `the API server refuses its binding: ${clip(error.message, 500)}`;
      runtime.log.warn({ placement: key, cluster: clusterName }, `no replacement can start: ${why}`);
      this.refusals.set(key, { why, atMs: runtime.now() });
      return undefined;
    }
  }

  /**
   * Reads the replacement once more, just before the copy that it pays for is deleted. The grant may be up to 30 seconds
   * old, and a scheduler that has woken since trims the replacement. In that case the grant is fenced, and this throws.
   */
  async confirm(key: string, { bindingName }: Pick<Replacement, 'bindingName'>, { copy }: Reservation): Promise<void> {
    const { store, cache } = this.context;
    const { namespace } = refOf(key);
    const kind = kindsIn(namespace).binding;
    const object = await cache.assume(kind, store.get(kind, { name: bindingName, namespace }));
    const binding = object && readBinding(object);
    if (binding?.wanted && !binding.leaving && binding.servingSinceMs !== undefined) return;
    await fence(store, kind, copy, namespace);
    throw new ApiError('Conflict', `the replacement ${bindingName} of ${key} is no longer wanted and available`);
  }

  async adopt(
    placement: string,
    { clusterName, bindingName }: Pick<Replacement, 'clusterName' | 'bindingName'>,
  ): Promise<void> {
    const { store, cache } = this.context;
    const ref = { name: bindingName, namespace: refOf(placement).namespace };
    const kind = kindsIn(ref.namespace).binding;
    if (await ignoreNotFound(cache.assume(kind, store.patch(kind, ref, ADOPTION_PATCH))))
      this.announce({ step: 'Adopted', placement, clusterName, bindingName });
  }

  /** Carries out a removal that the ledger has reserved. */
  async remove(placement: string, { copy: { name, uid, resourceVersion }, slot }: Reservation): Promise<void> {
    const { namespace } = refOf(placement);
    await ignoreNotFound(
      this.context.store.delete(kindsIn(namespace).binding, { name, namespace }, { uid, resourceVersion }),
    );
    this.announce({ step: 'Removed', placement, clusterName: slot, bindingName: name });
  }

  /** Takes two rounds: one deletes the binding, and the next removes the finalizer that it was created with. */
  async removeOrphan(binding: BindingFacts): Promise<void> {
    const { store } = this.context;
    const [kind, patch] = [kindsIn(binding.namespace).binding, finalizerPatchOf(binding)];
    const preconditions = { uid: binding.uid, resourceVersion: binding.version };
    const write = patch ? store.patch(kind, binding, patch) : store.delete(kind, binding, preconditions);
    await ignoreNotFound<unknown>(write);
  }

  forget(key: string): void {
    this.refusals.delete(key);
  }

  private announce(change: ReplacementChange): void {
    const { step, placement, clusterName, bindingName } = change;
    const message = `${step.toLowerCase()} the replacement ${bindingName} of ${placement} on ${clusterName}`;
    this.context.runtime.log.info({ placement, cluster: clusterName }, message);
    this.context.cache.emit('replacementChanged', change);
  }
}
