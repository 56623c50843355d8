// The fake fleet creates a Work only where a drain would notice it: for a copy that a silent member has not removed.
import { ignoreErrors, ignoreNotFound } from '#api/errors';
import { typeOf } from '#api/kind';
import { refOf } from '#api/object';
import type { BindingFacts } from '#kubefleet/binding';
import { KUBEFLEET_FINALIZER_PREFIX, MEMBER, PLACEMENT_LABEL, WORK } from '#kubefleet/kinds';
import { memberNamespaceOf, WORK_BINDING_LABEL, WORK_NAMESPACE_LABEL } from '#kubefleet/work';
import type { Context } from '#runtime/context';
import { Reconciler, watch, watchFleet } from '#runtime/reconciler';
import type { Result } from '#runtime/work-queue';
import { listAll, type Store } from '#store/port';

export const WORK_CLEANUP = `${KUBEFLEET_FINALIZER_PREFIX}work-cleanup`;

export async function leaveWork(store: Store, { name, namespace, placement = '', slot }: BindingFacts): Promise<void> {
  const labels = {
    [PLACEMENT_LABEL]: refOf(placement).name,
    [WORK_BINDING_LABEL]: name,
    ...(namespace && { [WORK_NAMESPACE_LABEL]: namespace }),
  };
  const ref = { name: `${placement.replace('/', '.') || name}-work`, namespace: memberNamespaceOf(slot) };
  const work = { ...typeOf(WORK), metadata: { ...ref, labels, finalizers: [WORK_CLEANUP] }, spec: {} };
  await ignoreErrors(store.create(WORK, work), 'AlreadyExists');
  await store.delete(WORK, ref);
}

/** Imitates the member agents: finalizes a member's deleted Works once it is not silent. Its keys are clusters. */
export class FakeMemberAgents extends Reconciler {
  private readonly silent = new Set<string>();
  private readonly seen = new Set<string>();

  protected readonly watches = [
    // Each member is checked when it is first seen, since an earlier run may have left Works behind.
    watch([MEMBER], ({ name }) => {
      const isNew = !this.seen.has(name);
      this.seen.add(name);
      return isNew ? [name] : [];
    }),
    watchFleet(({ members }) => (members ? this.silent : [])),
  ];

  constructor(context: Context) {
    super(context, { subject: 'simulated', concurrency: 1 });
  }

  protected async reconcile(cluster: string): Promise<Result> {
    const { store, cache, runtime, signal } = this.context;
    await cache.whenSynced(signal);
    if (cache.fleet.healthOf(cluster, runtime.now()) === 'Silent') {
      this.silent.add(cluster);
      return {};
    }
    this.silent.delete(cluster);
    const works = await ignoreErrors(listAll(store, WORK, { namespace: memberNamespaceOf(cluster) }), 'NotInstalled');
    for (const { metadata } of works?.filter((each) => each.metadata.deletionTimestamp) ?? [])
      await ignoreNotFound(store.patch(WORK, metadata, { metadata: { finalizers: null } }));
    return {};
  }
}
