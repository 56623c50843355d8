// Which reports of a member can change what the scheduler would pick, besides its health.
import { refOf } from '#api/object';
import type { MemberFacts } from '../member.js';
import type { PlacementFacts } from '../placement.js';

/** Whether the member's properties or namespaces differ. A report of the same values at a later time does not count. */
export function affectsScheduling(old: MemberFacts, next: MemberFacts): boolean {
  return JSON.stringify([old.properties, old.namespaces]) !== JSON.stringify([next.properties, next.namespaces]);
}

/** Whether the placement's picks depend on its members' properties or namespaces. */
export function readsMemberStatus({ key, terms = [], preferences = [] }: PlacementFacts): boolean {
  return (
    refOf(key).namespace !== undefined ||
    terms.some(({ propertySelector }) => propertySelector?.matchExpressions?.length) ||
    preferences.some(({ preference }) => preference.propertySorter)
  );
}
