import type { Reservation } from '#api/kinds/ledger';
import { byAge, isAtLeast, refOf } from '#api/object';
import { release } from '#engine/ledger';
import { nextChangeMs } from '#engine/next-change';
import { recover } from '#engine/recovery';
import type { Snapshot } from '#engine/snapshot';
import { kindsIn } from '#fleet/kinds';
import { snapshotOf } from '#fleet/snapshot';
import type { Gates } from '../gates/gates.js';
import { sameEntries, type TakenLedger } from '../ledgers.js';
import type { View } from '../view/view.js';
import { alreadySays } from './status.js';
import { takeTurns, waitUntilMs, type Turn } from './turns.js';

const DEFERRED_RECHECK_MS = 1000;
/** A cluster's properties change with its heartbeats, which wake nothing, so a missing spare is looked for this often. */
const SPARE_RECHECK_MS = 10_000;

/** What the view alone says, which may be stale. It can only show that nothing final is due. */
export interface Glance {
  /** Evictions that go on waiting, perhaps with new numbers. */
  readonly waiting: readonly Turn[];
  readonly wakeAtMs: number;
  /** Set while the ledger holds reservations. `rest` is the snapshot without those whose binding has been seen to go. */
  readonly reserved?: { readonly ledger: TakenLedger; readonly rest: Snapshot };
}

/** Undefined if the placement needs a look past the barrier. */
export function glanceAt(view: View, gates: Gates, key: string, nowMs: number): Glance | undefined {
  const { fleet } = view;
  const uid = fleet.placements.get(key)?.uid;
  const evictions = view.evictions.by('live', key).sort(byAge);
  const ledgers = fleet.ledgers.by('placement', key);
  const [stored] = ledgers;
  if (!view.synced || evictions.some(({ status }) => status?.phase === 'Evicting')) return undefined;
  if (ledgers.some(({ metadata }) => metadata.name !== uid)) return undefined;

  const cached = snapshotOf(fleet, key, nowMs);
  const reservations = cached.ledger.reservations ?? [];
  const rest = reservations.filter((each) => hasGone(view, cached, each)).reduce(release, cached);
  const recovered = recover(rest, nowMs);
  if (uid !== undefined && !sameEntries(rest.ledger, recovered.ledger)) return undefined;

  const { granted, asking, answered, deferred } = takeTurns(view, recovered, evictions, nowMs);
  const stays = ({ eviction, verdict }: Turn): boolean =>
    (verdict.phase === 'Waiting' && eviction.status?.phase === 'Waiting') || alreadySays(eviction, verdict);
  if (granted.length > 0 || !answered.every(stays)) return undefined;
  const asksAtMs = asking.map(({ eviction }) => gates.dueAtMs(key, eviction, waitUntilMs(eviction)));
  if (asksAtMs.some((atMs) => atMs <= nowMs)) return undefined;

  const timesMs = [...asksAtMs, ...answered.map(({ verdict }) => verdict.recheckAtMs ?? Infinity)];
  if (answered.some(({ verdict }) => verdict.explanation.code === 'NoSpareCluster'))
    timesMs.push(nowMs + SPARE_RECHECK_MS);
  if (deferred) timesMs.push(nowMs + DEFERRED_RECHECK_MS);
  if (recovered.ledger.serving) timesMs.push(nextChangeMs(recovered, nowMs));
  const reserved =
    stored && reservations.length > 0
      ? { ledger: { name: stored.metadata.name, placement: key, stored }, rest }
      : undefined;
  return { waiting: answered, wakeAtMs: timesMs.reduce((a, b) => Math.min(a, b), Infinity), reserved };
}

/** A deletion cannot be undone, so even a stale view that shows one is right. */
function hasGone(view: View, snapshot: Snapshot, { copy }: Reservation): boolean {
  const found = snapshot.copies.find(({ uid }) => uid === copy.uid);
  const { mirror } = view.of(kindsIn(refOf(snapshot.name).namespace).binding);
  return found ? found.leaving : isAtLeast(mirror.version, copy.resourceVersion);
}
