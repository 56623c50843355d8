// Brings a ledger up to date with what has come back since it was written.
import { MAX_SETTLE_SECONDS } from '#api/kinds/budget-rules';
import type { EvictedCopy, LedgerEntries, Recovery } from '#api/kinds/ledger';
import { timestamp } from '#api/object';
import { applicable, isEnforced } from './budgets.js';
import { censusOf, isWhole, type Census } from './census.js';
import { slotsInMotion } from './rules/health-gate.js';
import type { Snapshot } from './snapshot.js';
import { domainOf, isOpen, trackOf } from './spread.js';

export function tracksOf(snapshot: Snapshot): string[] {
  const tracks = applicable(snapshot).flatMap(({ rules: { zones, partitions } }) => [
    ...(zones ? [trackOf('zones', zones.topologyKey)] : []),
    ...(partitions ? [trackOf('partitions', partitions.topologyKey)] : []),
  ]);
  return [...new Set(tracks)].sort();
}

export function hasGate(snapshot: Snapshot): boolean {
  return applicable(snapshot).some(({ rules }) => rules.healthGate);
}

/** Budgets share the records, so a copy is back only when the most patient enforced one says so. */
export function strictCensus(snapshot: Snapshot, nowMs: number): Census {
  const readers = applicable(snapshot).filter(({ rules }) => rules.zones ?? rules.partitions);
  const heeded = readers.some(isEnforced) ? readers.filter(isEnforced) : readers;
  return censusOf(snapshot, nowMs, Math.max(0, ...heeded.map(({ rules }) => rules.minReadySeconds ?? 0)));
}

export function recover(snapshot: Snapshot, nowMs: number): Snapshot {
  return {
    ...snapshot,
    ledger: { ...snapshot.ledger, ...closeRecords(snapshot, nowMs), ...noteQuiet(snapshot, nowMs) },
  };
}

function noteQuiet(snapshot: Snapshot, nowMs: number): LedgerEntries {
  const { disturbed } = snapshot.ledger;
  if (!disturbed && !hasGate(snapshot)) return {};
  if (slotsInMotion(snapshot).length > 0) return { disturbed: true };
  return disturbed ? { disturbed: false, quietSince: timestamp(nowMs) } : {};
}

function closeRecords(snapshot: Snapshot, nowMs: number): LedgerEntries {
  const { ledger, copies } = snapshot;
  if (!ledger.evicted?.length) return { serving: undefined };
  const census = strictCensus(snapshot, nowMs);
  const known = new Set(ledger.serving ?? census.up.keys());
  const gained = [...census.up.keys()].filter((slot) => !known.has(slot)).sort();
  const tracks = [...new Set([...tracksOf(snapshot), ...ledger.evicted.flatMap(({ open = [] }) => open)])].sort();

  let { evicted, recoveries = [] } = ledger;
  for (const track of tracks) {
    const madeUp = slotsMadeUpFor(
      census,
      evicted.filter((record) => isOpen(record, track)),
      gained,
      track,
    );
    evicted = evicted.map((record): EvictedCopy => {
      if (!isOpen(record, track)) return record;
      const { open = [], closed = [], ...rest } = record;
      if (!madeUp.has(record.slot)) return open.includes(track) ? record : { ...record, open: [...open, track] };
      const domain = domainOf(snapshot, record, track);
      const whose = snapshot.subject.sharesLedger && { slot: record.slot };
      if (domain !== undefined)
        recoveries = withRecovery(recoveries, { track, domain, at: timestamp(nowMs), ...whose }, nowMs);
      return { ...rest, open: open.filter((other) => other !== track), closed: [...closed, track] };
    });
  }

  // A closed record stays while its copy lingers, to say that the copy no longer counts as down.
  const reserved = ledger.reservations?.map(({ copy }) => copy) ?? [];
  const lingering = new Set([...reserved, ...copies.filter(({ leaving }) => leaving)].map(({ uid }) => uid));
  evicted = evicted.filter(({ uid, open = [] }) => open.length > 0 || lingering.has(uid));
  const owed = evicted.some(({ open }) => open?.length);
  return { evicted, recoveries, serving: owed ? [...known, ...gained] : undefined };
}

function slotsMadeUpFor(
  census: Census,
  open: readonly EvictedCopy[],
  gained: readonly string[],
  track: string,
): Set<string> {
  const { snapshot, up } = census;
  const isZones = track.startsWith('zones:');
  const slots = new Set(open.map(({ slot }) => slot));
  // A reserved copy may yet stay, so nothing can have replaced it.
  const reserved = new Set(snapshot.ledger.reservations?.map(({ slot }) => slot));
  const settled = open.filter(({ slot }) => !reserved.has(slot));
  if (isZones && isWhole(census)) return new Set(settled.map(({ slot }) => slot));

  // Where a number of copies is expected, a zone that lost a cluster for good is still owed its replacement.
  const leavingCloses = !isZones || snapshot.expected === undefined;
  const madeUp = new Set<string>();
  for (const { slot } of settled) if (up.has(slot) || (leavingCloses && !snapshot.labelsOf(slot))) madeUp.add(slot);
  for (const slot of gained) {
    const domain = domainOf(snapshot, { slot }, track);
    if (domain === undefined || slots.has(slot)) continue;
    const oldest = open.find((record) => !madeUp.has(record.slot) && domainOf(snapshot, record, track) === domain);
    if (oldest) madeUp.add(oldest.slot);
  }
  return madeUp;
}

function withRecovery(recoveries: readonly Recovery[], latest: Recovery, nowMs: number): Recovery[] {
  const stillMatters = ({ track, domain, slot, at }: Recovery): boolean =>
    (track !== latest.track || domain !== latest.domain || slot !== latest.slot) &&
    Date.parse(at) + MAX_SETTLE_SECONDS * 1000 > nowMs;
  return [...recoveries.filter(stillMatters), latest];
}
