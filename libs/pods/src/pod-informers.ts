import type { MemberClient, MemberClients, WatchedPods } from './members/member-client.js';

/** The informers for pods: one for each member and namespace that a pod budget selects. */
export class PodInformers {
  private readonly running = new Map<string, { member: MemberClient; pods: WatchedPods; stop: AbortController }>();

  constructor(
    private readonly members: MemberClients,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => this.stopAllBut([]));
  }

  /** Starts the informer on first use, and again if the member's credentials have been replaced. */
  get(cluster: string, namespace: string, onChange: () => void): WatchedPods {
    const [key, member] = [`${cluster} ${namespace}`, this.members.get(cluster)];
    const old = this.running.get(key);
    if (old?.member === member) return old.pods;
    old?.stop.abort();
    this.signal.throwIfAborted();
    const stop = new AbortController();
    const pods = member.watch(namespace, onChange, stop.signal);
    this.running.set(key, { member, pods, stop });
    return pods;
  }

  stopAllBut(needed: readonly { cluster: string; namespace: string }[]): void {
    const keys = new Set(needed.map(({ cluster, namespace }) => `${cluster} ${namespace}`));
    for (const [key, { stop }] of this.running) if (!keys.has(key) && this.running.delete(key)) stop.abort();
  }
}
