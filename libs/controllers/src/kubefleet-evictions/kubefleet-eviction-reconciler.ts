import { isFinished, type Phase } from '#api/codes';
import { ignoreErrors, ignoreNotFound } from '#api/errors';
import { EVICTION, typeOf } from '#api/kind';
import { ownerOf, referenceTo, type Stored } from '#api/object';
import { matcherOf, NAME } from '#api/schema/formats';
import { readKubeFleetEviction, withAnswer } from '#kubefleet/eviction';
import { isAnswered, KUBEFLEET_EVICTION, PLACEMENT, type KubeFleetEviction } from '#kubefleet/kinds';
import { readPlacement } from '#kubefleet/placement';
import type { Eviction } from '#runtime/cache';
import type { Context } from '#runtime/context';
import { Reconciler, watch } from '#runtime/reconciler';
import { allOf } from '#runtime/runtime';
import type { Result } from '#runtime/work-queue';
import { deleteIfUnchanged } from '#store/port';

type Upstream = Stored<KubeFleetEviction>;

const isName = matcherOf(NAME);

/** Serves KubeFleet's own eviction kind: it creates a ClusterEviction for each, and copies the outcome back. */
export class KubeFleetEvictionReconciler extends Reconciler {
  protected readonly watches = [
    watch([KUBEFLEET_EVICTION], ({ name }) => [name]),
    watch([EVICTION], (_ref, ours) => (ours && isFinished(ours) ? [ownerOf(ours, KUBEFLEET_EVICTION)?.name] : [])),
  ];

  constructor(context: Context) {
    super(context, { subject: 'kubeFleetEviction', concurrency: 32 });
  }

  protected override initialRequests(): string[] {
    const { kubeFleetEvictions, evictions } = this.context.cache;
    return [...kubeFleetEvictions.keys(), ...evictions.groups('kubeFleet')];
  }

  protected async reconcile(name: string): Promise<Result> {
    const { store, cache, signal } = this.context;
    await cache.whenSynced(signal);
    const owned = cache.evictions.by('kubeFleet', name);
    const cached = cache.kubeFleetEvictions.get(name);
    const ownedBy = (upstream?: Upstream): Eviction | undefined =>
      owned.find((eviction) => ownerOf(eviction, KUBEFLEET_EVICTION)?.uid === upstream?.metadata.uid);
    const mayHaveOrphans = owned.some((eviction) => eviction !== ownedBy(cached));
    if (!mayHaveOrphans && (!cached || isAnswered(cached))) return {};

    // KubeFleet's drain tool gives up after 300 ms, so the reads run in parallel. An answer needs no read at all,
    // because its write checks the version.
    const [upstream, problem] =
      !mayHaveOrphans && ownedBy(cached)
        ? [cached]
        : await Promise.all([
            cache.assume(KUBEFLEET_EVICTION, store.get(KUBEFLEET_EVICTION, { name })),
            cached && this.whyInvalid(cached),
          ]);
    const ours = ownedBy(upstream);
    const orphans = owned.filter((eviction) => eviction !== ours && eviction.status?.phase !== 'Evicting');
    await allOf(orphans.map((orphan) => deleteIfUnchanged(store, EVICTION, orphan)));
    if (!upstream || isAnswered(upstream) || upstream.metadata.deletionTimestamp) return {};
    if (ours?.status && isFinished(ours))
      return this.answer(upstream, ours.status.phase, `${ours.status.code}: ${ours.status.message}`);
    // If it was deleted and created again meanwhile, the live read has just requeued it.
    if (ours !== undefined || upstream.metadata.uid !== cached?.metadata.uid) return {};

    // The name comes from the UID, so it is created once however many replicas try.
    const metadata = { name: `kubefleet-${upstream.metadata.uid}`, ownerReferences: [referenceTo(upstream)] };
    if (problem !== undefined && !(await store.get(EVICTION, metadata)))
      return this.answer(upstream, 'Invalid', problem);
    const spec = { ...readKubeFleetEviction(upstream), reason: `${KUBEFLEET_EVICTION.kind} ${name}` };
    const create = store.create(EVICTION, { ...typeOf(EVICTION), metadata, spec });
    await ignoreErrors(cache.assume(EVICTION, create), 'AlreadyExists');
    return {};
  }

  private async answer(upstream: Upstream, phase: Phase, message: string): Promise<Result> {
    const { store, cache, runtime } = this.context;
    const write = store.updateStatus(KUBEFLEET_EVICTION, withAnswer(upstream, phase, message, runtime.now()));
    await ignoreNotFound(cache.assume(KUBEFLEET_EVICTION, write));
    return {};
  }

  private async whyInvalid(upstream: Upstream): Promise<string | undefined> {
    const { placementName, clusterName } = readKubeFleetEviction(upstream);
    if (!isName(placementName) || !isName(clusterName)) return 'placementName and clusterName must be valid names';
    const placement = await this.context.store.get(PLACEMENT, { name: placementName });
    if (!placement || readPlacement(placement).policy !== 'PickFixed') return undefined;
    return `${placementName} is PickFixed, and this kind cannot evict those; take the cluster out of its policy`;
  }
}
