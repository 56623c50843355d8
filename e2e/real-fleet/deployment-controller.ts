// The members have no nodes. This writes what a Deployment's status would be if its pods started and stopped slowly.
import type { Client } from './client.js';
import { DEPLOYMENT, placementRunning, START_MS, STOP_MS } from './manifests.js';

const FINALIZER = 'example.com/pods-running';

/**
 * Gives a function that stops it, and that throws if one of its writes failed. While a placement is in `heldStarts`, a
 * new copy of it does not become ready.
 */
export async function runDeploymentController(member: Client, heldStarts: ReadonlySet<string>): Promise<() => void> {
  const seen = new Map<string, { generation: number; timer: NodeJS.Timeout }>();
  let failure: Error | undefined;
  const write = (deployment: any, patch: object, part?: string) =>
    void member.patch(deployment, patch, part).catch((error: unknown) => (failure ??= error as Error));

  /** The replicas of the version before stay available until those of the new one are. */
  function rollOut(deployment: any) {
    const { metadata, spec } = deployment;
    if (!metadata.finalizers?.includes(FINALIZER)) write(deployment, { metadata: { finalizers: [FINALIZER] } });
    const { replicas } = spec;
    const started = { observedGeneration: metadata.generation, replicas };
    write(deployment, { status: { ...started, updatedReplicas: 0 } }, 'status');
    // A real status does not say which version serves. The witness reads it from this message.
    const conditions = [{ type: 'Available', status: 'True', message: spec.template.spec.containers[0].image }];
    const ready = { updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
    const timer = setTimeout(() => {
      if (heldStarts.has(placementRunning(deployment)) && !deployment.status.availableReplicas) timer.refresh();
      else write(deployment, { status: { ...started, ...ready, conditions } }, 'status');
    }, Number(metadata.annotations[START_MS]));
    return timer;
  }

  /** The other finalizer that it can have is the garbage collector's, which has no pods to wait for. */
  const shutDown = (deployment: any) =>
    setTimeout(
      () => write(deployment, { metadata: { finalizers: null } }),
      Number(deployment.metadata.annotations[STOP_MS]),
    );

  await member.watch(DEPLOYMENT, (type, deployment) => {
    // Deletion raises the generation too.
    const { uid, generation, deletionTimestamp } = deployment.metadata;
    if (type === 'Put' && seen.get(uid)?.generation === generation) return;
    clearTimeout(seen.get(uid)?.timer);
    if (type === 'Gone') seen.delete(uid);
    else seen.set(uid, { generation, timer: deletionTimestamp ? shutDown(deployment) : rollOut(deployment) });
  });
  return () => {
    for (const { timer } of seen.values()) clearTimeout(timer);
    if (failure) throw failure;
  };
}
