// Watches the members' own API servers, and keeps what ran there and when. It asks neither unmoor nor KubeFleet.
import type { Copy } from '#testing/recordings/recordings';
import type { Client } from './client.js';
import { DEPLOYMENT, placementRunning } from './manifests.js';

export interface Sighting {
  atMs: number;
  member: string;
  /** The placement, as `name` or `namespace/name`. */
  placement: string;
  uid: string;
  /** Undefined once it is gone. */
  copy?: Copy;
}

function copyOf({ metadata, status }: any): Copy {
  const readyReplicas = status.availableReplicas ?? 0;
  const state = metadata.deletionTimestamp ? 'Stopping' : readyReplicas > 0 ? 'Serving' : 'Starting';
  return { state, image: status.conditions?.[0].message, readyReplicas };
}

export class Witness {
  readonly sightings: Sighting[] = [];
  private readonly clients: Client[] = [];

  async watch(member: string, client: Client) {
    this.clients.push(client);
    await client.watch(DEPLOYMENT, (type, deployment) => {
      this.sightings.push({
        atMs: Date.now(),
        member,
        placement: placementRunning(deployment),
        uid: deployment.metadata.uid,
        ...(type === 'Put' && { copy: copyOf(deployment) }),
      });
    });
  }

  /** The placement's copies by member, whatever their state. */
  copies(placement: string, atMs = Infinity): Record<string, Copy> {
    for (const client of this.clients) client.checkWatches();
    const latest = new Map<string, Copy | undefined>();
    for (const seen of this.sightings) {
      if (seen.placement === placement && seen.atMs <= atMs) latest.set(seen.member, seen.copy);
    }
    return Object.fromEntries([...latest].filter((entry): entry is [string, Copy] => entry[1] !== undefined));
  }

  /** The copy on that member, with the UID that tells it from an earlier or later one there. */
  deployment(placement: string, member: string, atMs = Infinity) {
    const last = this.sightings.findLast(
      (seen) => seen.placement === placement && seen.member === member && seen.atMs <= atMs,
    );
    return last?.copy && { ...last.copy, uid: last.uid };
  }

  /** The members on which it serves, by name. */
  serving(placement: string, atMs = Infinity): string[] {
    const copies = Object.entries(this.copies(placement, atMs));
    return copies.flatMap(([member, { state }]) => (state === 'Serving' ? member : [])).sort();
  }

  /** The fewest members that it has served on at any moment since then. */
  fewestServing(placement: string, sinceMs: number): number {
    const changes = this.sightings.filter((seen) => seen.placement === placement && seen.atMs > sinceMs);
    return Math.min(...[sinceMs, ...changes.map(({ atMs }) => atMs)].map((at) => this.serving(placement, at).length));
  }

  /** The placements that have a copy on the member, whatever its state. */
  runningOn(member: string, atMs = Infinity): string[] {
    const placements = new Set(this.sightings.map(({ placement }) => placement));
    return [...placements].filter((placement) => member in this.copies(placement, atMs)).sort();
  }
}
