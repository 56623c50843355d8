import type { LabelSelector } from '#api/kinds/label-selector';
import type { OwnerRef, PodFacts } from '../decision/pod.js';

export interface Scale {
  readonly replicas: number;
  /** The selector of the owner's pods, in kubectl's `-l` syntax. */
  readonly selector?: string;
}

/** A namespace's pods as a watch shows them. It may lag, so no decision reads it. */
export interface WatchedPods {
  readonly pods: ReadonlyMap<string, PodFacts>;
  readonly synced: boolean;
  readonly problem?: string;
}

/** One member cluster, read-only. Each read sees every change that the member acknowledged before it. */
export interface MemberClient {
  pod(namespace: string, name: string): Promise<PodFacts | undefined>;
  /** May stop once it has more than `limit` unfinished pods, and throws if there are too many finished ones to list. */
  pods(namespace: string, selector: LabelSelector, limit: number): Promise<PodFacts[]>;
  /** What sets the number of a controller's pods: a ReplicaSet's Deployment, or else the controller itself. */
  scalerOf(namespace: string, controller: OwnerRef): Promise<OwnerRef>;
  /** Undefined if the owner is gone, or has no scale. */
  scaleOf(namespace: string, owner: OwnerRef): Promise<Scale | undefined>;
  watch(namespace: string, onChange: () => void, signal: AbortSignal): WatchedPods;
}

export interface MemberClients {
  names(): string[];
  /** Throws, with the remedy in its message, if unmoor has no usable credentials for the cluster. */
  get(cluster: string): MemberClient;
  /** Set until it is known which members there are. */
  readonly problem?: string;
}
