import { setTimeout as delay } from 'node:timers/promises';
import { ignoreNotFound } from '#api/errors';
import { MEMBER } from '#kubefleet/kinds';
import type { Store } from '#store/port';
import { agentStatus } from './objects.js';

/** Makes the members report healthy twice a second, until stopped. */
export async function startHeartbeats(store: Store, names: string[]) {
  const stopping = new AbortController();
  const report = (name: string, status: object) => ignoreNotFound(store.patch(MEMBER, { name }, { status }, 'status'));
  // A heartbeat is kept to the second, so each is a second on from the one before.
  let heartbeatMs = Date.now();
  const beat = async () => {
    const status = agentStatus({ heartbeatMs: (heartbeatMs += 1000) });
    await Promise.all(names.map((name) => report(name, status)));
  };
  await beat();
  const beating = (async () => {
    while (await delay(500, true, { signal: stopping.signal }).catch(() => false)) await beat();
  })();
  return { stop: () => (stopping.abort(), beating) };
}
