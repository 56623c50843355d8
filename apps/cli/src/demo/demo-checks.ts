// Checks what the demo says about itself, by replaying the changes that the hub has stored.
import type { UnmoorClient } from '#api/unmoor-client';
import { readBinding } from '#kubefleet/binding';
import { BINDING, MEMBER } from '#kubefleet/kinds';
import { readMember, zoneOf } from '#kubefleet/member';
import { isCordoned } from '#kubefleet/taints';
import { everyOf } from '#services/listing';
import { demoError } from './demo-runner.js';

const REPLAY_TIMEOUT_MS = 30_000;

/** Replays the members' changes since that version, and fails if two zones were ever cordoned at once. */
export async function requireZoneByZone(client: UnmoorClient, since: string): Promise<void> {
  const members = await everyOf(client, [MEMBER]);
  const [cordoned, uncordoned] = [new Map<string, string>(), new Set<string>()];
  const replayed = new AbortController();
  await client.watch(
    MEMBER,
    since,
    (change) => {
      if (change.type === 'Bookmark') return;
      const member = readMember(change.object);
      if (isCordoned(member)) cordoned.set(member.name, zoneOf(member));
      else if (cordoned.delete(member.name)) uncordoned.add(member.name);
      if (new Set(cordoned.values()).size > 1) throw demoError('two zones were out of service together');
      if (uncordoned.size === members.length) replayed.abort();
    },
    AbortSignal.any([replayed.signal, AbortSignal.timeout(REPLAY_TIMEOUT_MS)]),
  );
  if (uncordoned.size < members.length) throw demoError('not every cluster was cordoned and uncordoned');
}

/** Replays the bindings' changes since that version until the copy has gone, and fails if no other was available then. */
export async function requireNoGap(client: UnmoorClient, since: string, placement: string, old: string): Promise<void> {
  const available = new Set<string>();
  const replayed = new AbortController();
  await client.watch(
    BINDING,
    since,
    (change) => {
      const binding = change.type === 'Bookmark' ? undefined : readBinding(change.object);
      if (binding?.placement !== placement || replayed.signal.aborted) return;
      if (binding.slot === old && (binding.leaving || change.type === 'Gone')) replayed.abort();
      else if (binding.slot !== old && binding.servingSinceMs !== undefined) available.add(binding.slot);
    },
    AbortSignal.any([replayed.signal, AbortSignal.timeout(REPLAY_TIMEOUT_MS)]),
  );
  if (!replayed.signal.aborted) throw demoError(`${placement} has not left ${old}`);
  if (available.size === 0) throw demoError(`${placement} left ${old} before another copy was available`);
}
