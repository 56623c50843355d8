// The life of a reservation. Each step gives a new snapshot, which the caller must record before acting on it.
import type { Explanation } from '#api/kinds/eviction';
import type { EvictedCopy, LedgerEntries, Reservation } from '#api/kinds/ledger';
import { labelOf, timestamp } from '#api/object';
import { isUp } from './census.js';
import { hasGate, strictCensus, tracksOf } from './recovery.js';
import type { Copy, Snapshot } from './snapshot.js';
import { topologyKeyOf } from './spread.js';

export interface Grant {
  readonly holder: Reservation['holder'];
  readonly target: Copy;
  readonly verdict: Explanation;
}

export function reservationOf({ holder, target, verdict }: Grant, nowMs: number): Reservation {
  const { name, uid, version: resourceVersion, slot } = target;
  return { holder, copy: { name, uid, resourceVersion }, slot, at: timestamp(nowMs), verdict };
}

function amend(snapshot: Snapshot, entries: LedgerEntries): Snapshot {
  return { ...snapshot, ledger: { ...snapshot.ledger, ...entries } };
}

/** The snapshot's ledger must be up to date with `recover`. */
export function reserve(snapshot: Snapshot, grant: Grant, nowMs: number): Snapshot {
  return amend(snapshot, {
    reservations: [...(snapshot.ledger.reservations ?? []), reservationOf(grant, nowMs)],
    ...(hasGate(snapshot) && { disturbed: true }),
    ...recordOf(snapshot, grant.target, nowMs),
  });
}

/** For a forecast: never recorded, so nothing reads the holder or the verdict. */
export function supposeEvicted(snapshot: Snapshot, target: Copy, nowMs: number): Snapshot {
  return reserve(snapshot, { holder: target, target, verdict: { code: 'WithinBudget', message: '' } }, nowMs);
}

function recordOf(snapshot: Snapshot, target: Copy, nowMs: number): LedgerEntries {
  const { expected = Infinity, ledger, copies } = snapshot;
  const tracks = tracksOf(snapshot);
  if (tracks.length === 0) return {};
  const census = strictCensus(snapshot, nowMs);
  // No replacement is coming for these two, so a record would stay open for ever.
  const isExtra = !target.wanted && census.up.size - (isUp(census, target) ? 1 : 0) >= expected;
  const isUnprovenReplacement = expected < Infinity && ledger.serving?.includes(target.slot) === false;
  const owed = !isExtra && !isUnprovenReplacement;

  const labels = tracks.map(topologyKeyOf).flatMap((key): [string, string][] => {
    const value = labelOf(snapshot.labelsOf(target.slot), key);
    return value === undefined ? [] : [[key, value]];
  });
  const record: EvictedCopy = {
    uid: target.uid,
    slot: target.slot,
    labels: Object.fromEntries(labels),
    ...(owed ? { open: tracks } : { closed: tracks }),
  };
  const evicted = [...(ledger.evicted ?? []), record];
  if (!owed) return { evicted };

  // An old copy that recovers or matures makes up for nothing. One that has yet to serve may be a replacement, except in PickAll.
  const isOld = ({ leaving, host, placed, servingSinceMs, failedAtMs = Infinity }: Copy): boolean =>
    !leaving &&
    (servingSinceMs !== undefined || host !== 'Healthy' || failedAtMs <= nowMs || (placed && expected === Infinity));
  const serving = ledger.serving ?? [...new Set(copies.filter(isOld).map(({ slot }) => slot))].sort();
  return { evicted, serving: serving.filter((slot) => slot !== target.slot) };
}

function without({ ledger }: Snapshot, reservation: Reservation): Reservation[] | undefined {
  return ledger.reservations?.filter(({ copy }) => copy.uid !== reservation.copy.uid);
}

/** The copy is leaving or gone, so every later view shows that by itself. */
export function release(snapshot: Snapshot, reservation: Reservation): Snapshot {
  return amend(snapshot, { reservations: without(snapshot, reservation) });
}

/** The copy stays, and the delete that was granted can no longer land. */
export function withdraw(snapshot: Snapshot, reservation: Reservation): Snapshot {
  const { evicted = [], serving } = snapshot.ledger;
  const record = evicted.findLast(({ uid }) => uid === reservation.copy.uid);
  const remaining = evicted.filter((other) => other !== record);
  const wasOld = record?.open?.length && !remaining.some(({ slot, open }) => slot === record.slot && open?.length);
  return amend(snapshot, {
    reservations: without(snapshot, reservation),
    evicted: remaining,
    serving: serving && wasOld ? [...serving, reservation.slot] : serving,
  });
}

/** The entries with nothing empty in them, so that two can be compared. */
export function entriesOf({
  reservations,
  evicted,
  serving,
  recoveries,
  disturbed,
  quietSince,
  outages,
}: LedgerEntries): LedgerEntries {
  return {
    ...(reservations?.length && { reservations }),
    ...(evicted?.length && { evicted }),
    ...(serving && { serving }),
    ...(recoveries?.length && { recoveries }),
    ...(disturbed && { disturbed }),
    ...(quietSince !== undefined && { quietSince }),
    ...(outages?.length && { outages }),
  };
}
