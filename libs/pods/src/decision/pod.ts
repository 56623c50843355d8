import type { PodOwner } from '#api/kinds/ledger';
import type { Labels, Manifest, OwnerReference, Stored } from '#api/object';

export type Pod = Manifest<
  unknown,
  { phase?: string; conditions?: { type: string; status: string; lastTransitionTime?: string }[] }
>;

export type OwnerRef = Omit<PodOwner, 'replicas'>;

/** All that is kept of a pod. */
export interface PodFacts {
  readonly name: string;
  readonly uid: string;
  readonly labels: Labels;
  readonly owner?: OwnerRef;
  readonly state: 'Ready' | 'NotReady' | 'Pending' | 'Finished' | 'Leaving';
  /** When its readiness last changed or, if it is Leaving, when it should have been gone. */
  readonly sinceMs: number;
}

export function controllerOf({ metadata }: Manifest): OwnerRef | undefined {
  const owner = metadata.ownerReferences?.find((each: OwnerReference & { controller?: boolean }) => each.controller);
  return owner && { apiVersion: owner.apiVersion, kind: owner.kind, name: owner.name };
}

export function ownerKeyOf({ apiVersion, kind, name }: OwnerRef): string {
  return `${apiVersion.split('/')[0] ?? ''}/${kind}/${name}`;
}

export function readPod(pod: Stored<Pod>): PodFacts {
  const { name, uid, labels = {}, creationTimestamp, deletionTimestamp } = pod.metadata;
  const ready = pod.status?.conditions?.find(({ type }) => type === 'Ready');
  const sinceMs = Date.parse(deletionTimestamp ?? ready?.lastTransitionTime ?? creationTimestamp);
  return { name, uid, labels, owner: controllerOf(pod), state: stateOf(pod, ready?.status === 'True'), sinceMs };
}

function stateOf({ metadata, status: { phase = 'Pending' } = {} }: Pod, ready: boolean): PodFacts['state'] {
  if (phase === 'Succeeded' || phase === 'Failed') return 'Finished';
  if (metadata.deletionTimestamp) return 'Leaving';
  if (phase === 'Pending') return 'Pending';
  return ready ? 'Ready' : 'NotReady';
}

/** Only the eviction of a running pod is ever refused, as with Kubernetes' own PodDisruptionBudget. */
export function isRunning({ state }: PodFacts): boolean {
  return state === 'Ready' || state === 'NotReady';
}

export function slotOf(cluster: string, pod: string): string {
  return `${cluster}/${pod}`;
}
