import type { Health } from '#api/codes';
import type { Fleet, Affected } from '#fleet/fleet';
import type { MemberFacts } from '#kubefleet/member';
import type { Runtime } from './runtime.js';
import { WorkQueue, type Result } from './work-queue.js';

/** Reports changes in members' health. It needs a timer, since a heartbeat that stops causes no watch event. */
export class HealthWatch {
  private known = new Map<string, { health: Health; dead: boolean }>();
  private readonly queue: WorkQueue;

  constructor(
    private readonly fleet: Fleet,
    private readonly runtime: Runtime,
    signal: AbortSignal,
    private readonly onAffected: (affected: Affected) => void,
    private readonly onSilent: (member: MemberFacts) => void,
  ) {
    const reconcile = (): Promise<Result> => Promise.resolve({ requeueAfterMs: this.check() - runtime.now() });
    this.queue = new WorkQueue({ subject: 'members', concurrency: 1, runtime, signal, reconcile });
  }

  recheck(): void {
    this.queue.add('all');
  }

  /** Returns when the passing of time alone will next change a member's health. */
  private check(): number {
    const { fleet, known } = this;
    const nowMs = this.runtime.now();
    this.known = new Map();
    // The health of a cluster with no MemberCluster depends on whether the fleet has any members at all.
    const changed = (known.size === 0) === (fleet.members.size === 0) ? [] : fleet.bindings.groups('cluster');
    for (const member of fleet.members.values()) {
      const before = known.get(member.name);
      const current = { health: fleet.healthOf(member.name, nowMs), dead: fleet.health.isDead(member.name, nowMs) };
      this.known.set(member.name, current);
      if (current.health !== before?.health || current.dead !== before.dead) changed.push(member.name);
      // A member that has yet to send its first heartbeat is only joining.
      if (current.health === 'Silent' && before?.health !== 'Silent' && member.heartbeatMs !== undefined)
        this.onSilent(member);
    }
    const placements = changed.flatMap((name) => fleet.bindings.by('cluster', name).map(({ placement }) => placement));
    if (changed.length > 0) this.onAffected({ placements, members: true });
    return fleet.health.changesAtMs(nowMs);
  }
}
