// The scheduler's filters that depend on a single cluster: affinity, health, namespace and taints.
import type { Health } from '#api/codes';
import { refOf } from '#api/object';
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import { isCordon, tolerates } from '../taints.js';
import { affinityOf } from './affinity.js';
import { isFault } from './fault.js';
import type { SchedulerCache } from './scheduler-cache.js';

type Mismatch = 'NotNamed' | 'WrongLabels' | 'WrongProperties';
export type Rejection = Mismatch | Exclude<Health, 'Healthy'> | 'NoNamespace' | 'Cordoned' | 'Tainted';

function mismatchOf(placement: PlacementFacts, member: MemberFacts): Mismatch | undefined {
  const { policy, clusterNames, terms } = placement;
  if (policy === 'PickFixed') return clusterNames?.includes(member.name) ? undefined : 'NotNamed';
  const match = affinityOf(terms).match(member);
  if (match === 'Met') return undefined;
  return isFault(match) ? 'WrongProperties' : match;
}

/** Whether the cluster matches the policy's names or required affinity, whatever its taints and health. */
export function matchesPolicy(placement: PlacementFacts, member: MemberFacts): boolean {
  return mismatchOf(placement, member) === undefined;
}

/** The first filter that the cluster fails, in the scheduler's order. */
export function rejectionOf(
  fleet: SchedulerCache,
  placement: PlacementFacts,
  member: MemberFacts,
  nowMs: number,
): Rejection | undefined {
  const mismatch = mismatchOf(placement, member);
  if (mismatch) return mismatch;
  const health = fleet.healthOf(member.name, nowMs);
  if (health !== 'Healthy') return health;
  if (placement.policy === 'PickFixed') return undefined;

  if (member.namespaces) {
    const { namespace } = refOf(placement.key);
    if (namespace !== undefined && !member.namespaces.includes(namespace)) return 'NoNamespace';
  }
  let rejection: Rejection | undefined;
  for (const taint of member.taints) {
    if (tolerates(placement.tolerations, taint)) continue;
    // Another taint is named before a cordon, because an uncordon would not be enough.
    if (!isCordon(taint)) return 'Tainted';
    rejection = 'Cordoned';
  }
  return rejection;
}

/** Whether the scheduler could put a copy there now, leaving aside where the placement's other copies are. */
export function canTake(fleet: SchedulerCache, placement: PlacementFacts, member: MemberFacts, nowMs: number): boolean {
  return placement.malformedPolicyField === undefined && rejectionOf(fleet, placement, member, nowMs) === undefined;
}
