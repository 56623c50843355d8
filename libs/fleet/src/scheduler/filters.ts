import { selects } from '#api/selector';
import type { Fleet } from '../fleet.js';
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';
import { tolerates } from '../taints.js';

/** A term's property selector is taken to hold, since cluster properties are not read. */
export function suits({ terms, policy, clusterNames }: PlacementFacts, { name, labels }: MemberFacts): boolean {
  if (policy === 'PickFixed') return clusterNames?.includes(name) ?? false;
  return !terms?.length || terms.some(({ labelSelector = {} }) => selects(labelSelector, labels));
}

/** Whether the scheduler could put a copy there now. */
export function canTake(fleet: Fleet, placement: PlacementFacts, member: MemberFacts, nowMs: number): boolean {
  const admitted =
    placement.policy === 'PickFixed' || member.taints.every((taint) => tolerates(placement.tolerations, taint));
  return admitted && suits(placement, member) && fleet.healthOf(member.name, nowMs) === 'Healthy';
}
