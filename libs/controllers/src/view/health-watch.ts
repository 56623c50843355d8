import type { Health } from '#api/codes';
import type { Fleet, Touched } from '#fleet/fleet';
import type { MemberFacts } from '#fleet/member';
import type { Runtime } from '../runtime.js';
import { WorkQueue } from '../work-queue.js';

const ALL = 'all';

export interface HealthListener {
  touched(touched: Touched): void;
  wentSilent(member: MemberFacts): void;
}

/** Says when a member's health changes. A member goes silent by saying nothing, so no event can. */
export class HealthWatch {
  private known = new Map<string, { health: Health; dead: boolean }>();
  private readonly queue: WorkQueue;

  constructor(
    private readonly fleet: Fleet,
    private readonly runtime: Runtime,
    signal: AbortSignal,
    private readonly listener: HealthListener,
  ) {
    this.queue = new WorkQueue({
      subject: 'members',
      concurrency: 1,
      runtime,
      signal,
      work: () => Promise.resolve(this.check()),
    });
  }

  recheck(): void {
    this.queue.add(ALL);
  }

  private check(): number {
    const { fleet, known } = this;
    const nowMs = this.runtime.now();
    const members = [...fleet.members.values()];
    this.known = new Map(
      members.map(({ name }) => [
        name,
        { health: fleet.healthOf(name, nowMs), dead: fleet.health.isDead(name, nowMs) },
      ]),
    );

    // The first member to come, or the last to go, changes what a cluster that is no member counts as.
    const names = (known.size === 0) === (members.length === 0) ? [] : fleet.bindings.groups('cluster');
    for (const member of members) {
      const [before, now] = [known.get(member.name), this.known.get(member.name)];
      if (now?.health !== before?.health || now?.dead !== before?.dead) names.push(member.name);
      // A member that has yet to send its first heartbeat is only joining.
      if (now?.health === 'Silent' && before?.health !== 'Silent' && member.heartbeatMs !== undefined)
        this.listener.wentSilent(member);
    }
    const placements = names.flatMap((name) => fleet.bindings.by('cluster', name).map(({ placement }) => placement));
    if (names.length > 0) this.listener.touched({ placements, members: true });
    return fleet.health.changesAtMs(nowMs);
  }
}
