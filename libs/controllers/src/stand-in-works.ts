// The stand-in's Works. It makes one only where it matters: for a copy that a silent member has not removed.
import { unless } from '#api/errors';
import { typeOf } from '#api/kind';
import { refOf } from '#api/object';
import type { BindingFacts } from '#fleet/binding';
import { KUBEFLEET_FINALIZER_PREFIX } from '#fleet/drain/cleanup';
import { MEMBER, PLACEMENT_LABEL, WORK } from '#fleet/kinds';
import { memberNamespaceOf, WORK_BINDING_LABEL, WORK_NAMESPACE_LABEL } from '#fleet/work';
import { listAll, type Store } from '#store/port';
import type { Context } from './context.js';
import { WorkQueue } from './work-queue.js';

export const WORK_CLEANUP = `${KUBEFLEET_FINALIZER_PREFIX}work-cleanup`;

export async function leaveWork(store: Store, { name, namespace, placement = '', slot }: BindingFacts): Promise<void> {
  const labels = {
    [PLACEMENT_LABEL]: refOf(placement).name,
    [WORK_BINDING_LABEL]: name,
    ...(namespace && { [WORK_NAMESPACE_LABEL]: namespace }),
  };
  const ref = { name: `${placement.replace('/', '.') || name}-work`, namespace: memberNamespaceOf(slot) };
  const work = { ...typeOf(WORK), metadata: { ...ref, labels, finalizers: [WORK_CLEANUP] }, spec: {} };
  await unless(store.create(WORK, work), 'AlreadyExists');
  await store.delete(WORK, ref);
}

/** Lets a member's deleted Works go once it is no longer silent. The queue's keys are clusters. */
export function cleanUpWorks({ store, view, runtime, signal }: Context): WorkQueue {
  const silent = new Set<string>();
  const work = async (cluster: string): Promise<undefined> => {
    await view.whenSynced(signal);
    if (view.fleet.healthOf(cluster, runtime.now()) === 'Silent') return void silent.add(cluster);
    silent.delete(cluster);
    const works = await unless(listAll(store, WORK, { namespace: memberNamespaceOf(cluster) }), 'NotInstalled');
    for (const { metadata } of works?.filter((each) => each.metadata.deletionTimestamp) ?? [])
      await unless(store.patch(WORK, metadata, { metadata: { finalizers: null } }), 'NotFound');
    return undefined;
  };
  const queue = new WorkQueue({ subject: 'simulated', concurrency: 1, runtime, signal, work });
  // Every member is checked when it is first seen, since an earlier run may have left Works.
  const seen = new Set<string>();
  view.on('set', signal, (kind, { name }) => {
    if (kind === MEMBER && !seen.has(name)) queue.add(name);
    if (kind === MEMBER) seen.add(name);
  });
  view.on('touched', signal, ({ members }) => {
    if (members) for (const cluster of silent) queue.add(cluster);
  });
  return queue;
}
