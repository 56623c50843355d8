import { isDrainFinished } from '#api/codes';
import { clustersRunningCommand, NOTES } from '#api/drain-notes';
import { ApiError, unless } from '#api/errors';
import { DRAIN } from '#api/kind';
import { listOf } from '#api/words';
import type { Hub } from '#controllers/desk/hub';
import { isCordoned } from '#fleet/taints';
import { PROGRAM } from '../invocation.js';
import { note } from '../output/terminal.js';
import { notFound } from '../suggestions.js';
import { amend } from './amend.js';
import { attemptsOf } from './attempts.js';
import { membersIfAllowed } from './members.js';
import type { Drain } from './drain.js';

async function requireAttempts(hub: Hub, name: string): Promise<{ attempts: Drain[]; last: Drain }> {
  const attempts = await attemptsOf(hub, name);
  const last = attempts.at(-1);
  if (!last) throw await notFound(hub, DRAIN, { name });
  return { attempts, last };
}

export async function pause(hub: Hub, name: string): Promise<Drain> {
  return amend(hub, (await requireAttempts(hub, name)).last, (current) => {
    if (isDrainFinished(current))
      throw new ApiError('Invalid', `drain ${name} has finished, so there is nothing to pause`);
    return { spec: { ...current.spec, paused: true }, notes: { [NOTES.failed]: undefined } };
  });
}

/** Deletes the drain with its retries, the one that may be running first. */
export async function cancel(hub: Hub, name: string): Promise<Drain> {
  const { attempts, last } = await requireAttempts(hub, name);
  for (const { metadata } of attempts.toReversed())
    await unless(hub.delete(DRAIN, { name: metadata.name }, { uid: metadata.uid }), 'NotFound');
  const fleet = await membersIfAllowed(hub);
  const names = last.status?.clusters?.map((cluster) => cluster.name) ?? [];
  const cordoned = names.filter((cluster) => isCordoned(fleet?.members.get(cluster)));
  if (cordoned.length > 0) note(`Still cordoned: ${listOf(cordoned)}. \`${PROGRAM} uncordon\` undoes that.`);
  const running = listOf(clustersRunningCommand(last));
  if (running)
    note(
      `The command may still be running for ${running}. Let it end before you uncordon: the hub no longer waits for it.`,
    );
  return last;
}
