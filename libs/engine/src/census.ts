import type { Health } from '#api/codes';
import { compareText, listOf } from '#api/words';
import type { Copy, Snapshot } from './snapshot.js';

/** Which copies count as available, by one budget's measure. */
export interface Census {
  readonly snapshot: Snapshot;
  /** By slot. */
  readonly up: ReadonlyMap<string, Copy>;
  /** Copies in slots where none is available, with why, in slot order. */
  readonly down: readonly { copy: Copy; state: string }[];
}

const HOST_STATES: Readonly<Record<Health, string | undefined>> = {
  Healthy: undefined,
  Unhealthy: 'unhealthy',
  Silent: 'silent',
  Leaving: 'leaving the fleet',
  Gone: 'no longer a member',
};

export const SURPLUS = 'surplus after a scale-down';

const taken = new WeakMap<Snapshot, Map<string, Census>>();

/** With a `target`, the surplus of a scale-down does not count: it is about to go, and must not pay for the target. */
export function censusOf(snapshot: Snapshot, nowMs: number, minReadySeconds = 0, target?: Copy): Census {
  let kept = taken.get(snapshot);
  if (!kept) taken.set(snapshot, (kept = new Map<string, Census>()));
  const forWanted = target?.wanted ?? false;
  const key = `${nowMs} ${minReadySeconds} ${String(forWanted)}`;
  let census = kept.get(key);
  if (!census) kept.set(key, (census = count(snapshot, nowMs, minReadySeconds, forWanted)));
  return census;
}

/** As an eviction of a wanted copy would count: without the surplus of a scale-down. */
export function typicalCensus(snapshot: Snapshot, nowMs: number, minReadySeconds?: number): Census {
  const typical = snapshot.copies.find(({ wanted }) => wanted);
  return censusOf(snapshot, nowMs, minReadySeconds, typical);
}

function count(snapshot: Snapshot, nowMs: number, minReadySeconds: number, forWanted: boolean): Census {
  const { copies, ledger, expected = Infinity } = snapshot;
  const scalingDown = forWanted && copies.filter((copy) => copy.wanted).length >= expected;
  const reserved = new Set(ledger.reservations?.map(({ copy }) => copy.uid));

  const whyDown = (copy: Copy): string | undefined => {
    if (copy.leaving) return 'leaving';
    if (reserved.has(copy.uid)) return snapshot.subject.going;
    if (copy.host !== 'Healthy') return HOST_STATES[copy.host];
    if (copy.servingSinceMs === undefined) return copy.trouble ?? 'not available';
    if (scalingDown && !copy.wanted) return SURPLUS;
    const seconds = Math.max(minReadySeconds, copy.minReadySeconds ?? 0);
    const young = seconds > 0 && copy.servingSinceMs + seconds * 1000 > nowMs;
    return young ? `not yet available for ${seconds}s` : undefined;
  };

  const up = new Map<string, Copy>();
  const down: { copy: Copy; state: string }[] = [];
  for (const copy of copies) {
    const state = whyDown(copy);
    if (state === undefined) up.set(copy.slot, copy);
    else down.push({ copy, state });
  }
  down.sort((a, b) => compareText(a.copy.slot, b.copy.slot) || compareText(a.copy.uid, b.copy.uid));
  return { snapshot, up, down: down.filter(({ copy }) => !up.has(copy.slot)) };
}

export function isUp({ up }: Census, copy: Copy): boolean {
  return up.has(copy.slot);
}

export function isWhole({ snapshot, up }: Census): boolean {
  return snapshot.expected !== undefined && up.size >= snapshot.expected;
}

/** Completes "it is …" for a copy that does not count. */
export function stateOf({ down }: Census, { uid }: Copy): string | undefined {
  return down.find(({ copy }) => copy.uid === uid)?.state;
}

/** "2 of 3 clusters available" */
export function tally({ expected, subject: { slot = 'cluster' } }: Snapshot, available: number): string {
  const number = expected === undefined ? available : `${available} of ${expected}`;
  return `${number} ${(expected ?? available) === 1 ? slot : `${slot}s`} available`;
}

/** "web has 2 of 3 clusters available (west-1 is leaving)" */
export function describe({ snapshot, up, down }: Census): string {
  // A copy that the scheduler has put straight back shares its slot with the one that is leaving.
  const states = new Map<string, string>();
  for (const { copy, state } of down) states.set(copy.slot, states.has(copy.slot) ? 'being replaced' : state);
  const notes = [...states].map(([slot, state]) => `${slot} is ${state}`);
  const missing = (snapshot.expected ?? 0) - up.size - states.size;
  if (missing > 0) notes.push(`${missing} ${missing === 1 ? 'is' : 'are'} missing`);
  return `${snapshot.name} has ${tally(snapshot, up.size)}${notes.length > 0 ? ` (${listOf(notes)})` : ''}`;
}
