import { unless } from '#api/errors';
import type { Hub } from '#controllers/desk/hub';
import { everyOf } from '#controllers/desk/listing';
import { Fleet } from '#fleet/fleet';
import { MEMBER } from '#fleet/kinds';

/** A fleet with only its member clusters. */
export async function membersOf(hub: Hub): Promise<Fleet> {
  const fleet = new Fleet('embedded');
  for (const member of await everyOf(hub, [MEMBER])) fleet.set(MEMBER, member.metadata, member);
  return fleet;
}

/** For checks that the hub repeats, so that a caller who may not list clusters can go without. */
export function membersIfAllowed(hub: Hub): Promise<Fleet | undefined> {
  return unless(membersOf(hub), 'Forbidden');
}
