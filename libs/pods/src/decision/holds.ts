// Once unmoor admits a pod's eviction, the member's API server deletes whichever pod has that name, unless its own
// PodDisruptionBudget refuses, and never reports the outcome. So an admission puts a hold on the name: any pod of that
// name counts as unavailable until the request can no longer succeed. Only the passing of time ends a hold.
import type { Hold } from '#api/kinds/ledger';
import { timestamp } from '#api/object';

/**
 * The API server cancels a create, which an eviction is, 34 seconds after it began (requestTimeoutUpperBound).
 * The other 6 seconds allow for a write already on its way to etcd, and for clock skew between replicas.
 */
export const HOLD_MS = 40_000;
/** For how long retries may extend a hold. */
const EXTEND_MS = 20_000;
/** A pod that outlasts its hold is refused for this long, which gives other pods two of kubectl's retries. */
const COOLDOWN_MS = 12_000;
/** Keeps a ledger well under etcd's limit on an object's size. */
export const MAX_HOLDS = 500;

export function canStillLand({ until }: Hold, atMs: number): boolean {
  return Date.parse(until) > atMs;
}

export function stillMatters(hold: Hold, atMs: number): boolean {
  return canStillLand(hold, atMs - COOLDOWN_MS);
}

/** If the pod may not extend its hold any further, returns when it may be admitted again. */
export function cooldownEndMs(hold: Hold | undefined, uid: string, nowMs: number): number | undefined {
  if (hold?.uid !== uid || nowMs < Date.parse(hold.since) + EXTEND_MS || !stillMatters(hold, nowMs)) return undefined;
  return Date.parse(hold.until) + COOLDOWN_MS;
}

export function withHold(holds: readonly Hold[], slot: string, uid: string, nowMs: number): Hold[] {
  const old = holds.find((hold) => hold.slot === slot);
  const since = old?.uid === uid && stillMatters(old, nowMs) ? old.since : timestamp(nowMs);
  const until = timestamp(Math.max(nowMs + HOLD_MS, old ? Date.parse(old.until) : 0));
  return [...holds.filter((hold) => hold !== old), { slot, uid, since, until }];
}
