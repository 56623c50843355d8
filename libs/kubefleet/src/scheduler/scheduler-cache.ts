import type { Health } from '#api/codes';
import type { Indexer } from '#api/indexer';
import type { BindingFacts } from '../binding.js';
import type { MemberFacts } from '../member.js';

/** What the scheduler's rules read of the fleet. */
export interface SchedulerCache {
  readonly members: Indexer<MemberFacts>;
  readonly bindings: { by(index: 'placement', key: string): BindingFacts[] };
  healthOf(cluster: string, nowMs: number): Health;
  /** Returns the same object until a member is added, removed or relabelled. */
  membersByZone(): object;
}
