import type { UnmoorClient } from '#api/unmoor-client';
import { ignoreErrors } from '#api/errors';
import { Fleet } from '#fleet/fleet';
import { MEMBER } from '#kubefleet/kinds';
import { everyOf } from '#services/listing';

/** Returns a Fleet that holds only the member clusters. */
export async function listMembers(client: UnmoorClient): Promise<Fleet> {
  const fleet = new Fleet('embedded');
  for (const member of await everyOf(client, [MEMBER])) fleet.set(MEMBER, member.metadata, member);
  return fleet;
}

/** Returns undefined if the user may not list clusters. Use it only for checks that the controller repeats. */
export function listMembersIfAllowed(client: UnmoorClient): Promise<Fleet | undefined> {
  return ignoreErrors(listMembers(client), 'Forbidden');
}
