import type { Health } from '#api/codes';
import type { Heartbeats } from './heartbeats.js';
import { healthAt, healthChangesAtMs, type MemberFacts } from './member.js';
import type { Table } from './table.js';

export interface HealthOptions {
  /** An embedded hub may hold an old snapshot, which should read as it did when it was taken. */
  readonly embedded: boolean;
  /** Unset in a fleet that was only listed. No decision is made on one, and its forecasts take timestamps at their word. */
  readonly heartbeats?: Heartbeats;
  /** For a forecast, in which members stay as healthy as they are at this time. */
  readonly frozenAtMs?: number;
}

/** Which members are healthy, which are silent, and which of those are known to be dead. */
export class MemberHealth {
  private newestHeartbeatMs?: number;
  private counted?: { atMs: number; mostAreSilent: boolean };

  constructor(
    private readonly members: Table<MemberFacts>,
    private readonly options: HealthOptions,
  ) {}

  /** Must be called when a member changes. */
  invalidate(): void {
    this.newestHeartbeatMs = this.counted = undefined;
  }

  of(cluster: string, nowMs: number): Health {
    const member = this.members.get(cluster);
    // With no member clusters at all, bindings alone decide.
    if (!member) return this.members.size === 0 ? 'Healthy' : 'Gone';
    if (!this.options.embedded) return healthAt(member, this.options.frozenAtMs ?? nowMs);
    if (!member.hasStatus && !member.deleting) return 'Healthy';
    this.newestHeartbeatMs ??= [...this.members.values()].reduce(
      (ms, other) => Math.max(ms, other.heartbeatMs ?? 0),
      0,
    );
    return healthAt(member, this.newestHeartbeatMs);
  }

  /** Enough to let its copies go past a count: it has left the fleet, or has stayed silent while others reported. */
  isDead(cluster: string, nowMs: number): boolean {
    return this.isLost(cluster, nowMs, Infinity);
  }

  /** Enough to stop waiting for it to clean up, which takes nothing away: unlike `isDead`, it needs no report by others. */
  isUnreachable(cluster: string, nowMs: number): boolean {
    return this.isLost(cluster, nowMs, 0);
  }

  /** When time alone next changes any of these answers. Infinity if it does not. */
  changesAtMs(nowMs: number): number {
    const { heartbeats } = this.options;
    let soonestMs = Infinity;
    for (const member of this.members.values()) {
      soonestMs = Math.min(soonestMs, healthChangesAtMs(member, nowMs));
      if (!heartbeats || this.of(member.name, nowMs) !== 'Silent') continue;
      const overdueAtMs = heartbeats.overdueAtMs(member, nowMs) ?? Infinity;
      soonestMs = Math.min(soonestMs, overdueAtMs > nowMs ? overdueAtMs : Infinity, heartbeats.stopAtMs(nowMs));
    }
    return soonestMs;
  }

  /** `unwatchedAtMs` stands for the time at which the member is overdue, while no reports are arriving at all. */
  private isLost(cluster: string, nowMs: number, unwatchedAtMs: number): boolean {
    const { embedded, heartbeats } = this.options;
    const [health, member] = [this.of(cluster, nowMs), this.members.get(cluster)];
    if (health !== 'Silent' || !member) return health === 'Gone';
    if (embedded) return true;
    if (this.mostAreSilent(nowMs)) return false;
    return !heartbeats || (heartbeats.overdueAtMs(member, nowMs) ?? unwatchedAtMs) <= nowMs;
  }

  /** Then it is likelier that the hub is cut off, or that its clock is wrong, than that they all died. */
  private mostAreSilent(nowMs: number): boolean {
    if (this.counted?.atMs !== nowMs) {
      const silent = [...this.members.values()].filter(({ name }) => this.of(name, nowMs) === 'Silent');
      this.counted = { atMs: nowMs, mostAreSilent: silent.length * 2 > this.members.size };
    }
    return this.counted.mostAreSilent;
  }
}
