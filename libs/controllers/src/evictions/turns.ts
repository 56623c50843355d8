// Decides a placement's evictions one after another, each seeing what the ones before it were granted.
import { BUDGET, DRAIN, NAMESPACED_BUDGET } from '#api/kind';
import type { Reservation } from '#api/kinds/ledger';
import { ownerOf } from '#api/object';
import { decide, type Request, type Verdict } from '#engine/decide';
import { reservationOf, reserve } from '#engine/ledger';
import type { Reading } from '#engine/rules/rule';
import type { Snapshot } from '#engine/snapshot';
import { withComeback } from '#fleet/comeback';
import { KUBEFLEET_BUDGET } from '#fleet/kinds';
import { whyBudgetsMayBeLost } from '#fleet/lost-budgets';
import { confirmedByDrain } from '../drains/confirm.js';
import { hasRoom } from '../ledgers.js';
import type { Eviction, View } from '../view/view.js';
import { explanationOf } from './status.js';

export interface Turn {
  readonly eviction: Eviction;
  readonly verdict: Verdict;
}

export interface Granted {
  readonly eviction: Eviction;
  readonly reservation: Reservation;
}

export interface Turns {
  readonly snapshot: Snapshot;
  readonly granted: readonly Granted[];
  /** Those that wait for a health gate's reading. */
  readonly asking: readonly Turn[];
  /** Those with something to report. */
  readonly answered: readonly Turn[];
  /** Some were not decided, for want of room or because their drain holds them back. */
  readonly deferred: boolean;
}

export function waitUntilMs({ metadata, spec }: Eviction): number {
  return spec.waitSeconds ? Date.parse(metadata.creationTimestamp) + spec.waitSeconds * 1000 : 0;
}

/** A drain files its evictions again whenever it must, so it is the drain's age that counts for them. */
function lostBudgetsOf({ fleet, drains }: View, eviction: Eviction, snapshot: Snapshot): string | undefined {
  const { metadata } = drains.get(ownerOf(eviction, DRAIN)?.name ?? '') ?? eviction;
  const kinds = [BUDGET, eviction.spec.placementNamespace ? NAMESPACED_BUDGET : KUBEFLEET_BUDGET];
  // A fallback, such as the one that --default-budget creates again by itself, is no sign that the others are back.
  const restored = snapshot.budgets.filter(({ rules }) => !rules.fallback);
  return whyBudgetsMayBeLost(fleet, kinds, restored, metadata.creationTimestamp);
}

function requestOf(eviction: Eviction, readings: Request['readings'], lostBudgets: string | undefined): Request {
  const { spec, status } = eviction;
  const granted = status?.phase === 'Evicting' ? explanationOf(status) : undefined;
  return {
    slot: spec.clusterName,
    force: spec.force,
    dryRun: spec.dryRun,
    waitUntilMs: waitUntilMs(eviction),
    claim: status?.claim && { ...status.claim, granted },
    lostBudgets,
    readings,
  };
}

function heldBack({ target, explanation }: Verdict): Verdict {
  const message = `its drain no longer asks for it, so nothing was deleted; otherwise ${explanation.message}`;
  return { phase: 'Pending', target, explanation: { ...explanation, message } };
}

export function takeTurns(
  view: View,
  start: Snapshot,
  evictions: readonly Eviction[],
  nowMs: number,
  readingsFor?: (eviction: Eviction) => ReadonlyMap<string, Reading> | undefined,
): Turns {
  const turns = {
    snapshot: start,
    granted: [] as Granted[],
    asking: [] as Turn[],
    answered: [] as Turn[],
    deferred: false,
  };
  for (const eviction of evictions) {
    const { snapshot } = turns;
    if (!hasRoom(snapshot.ledger)) return { ...turns, deferred: true };
    const decided = decide(
      snapshot,
      requestOf(eviction, readingsFor?.(eviction), lostBudgetsOf(view, eviction, snapshot)),
      nowMs,
    );
    const confirmed = confirmedByDrain(view, eviction, snapshot, decided, nowMs);
    if (!confirmed) {
      turns.deferred = true;
      // A drain never cancels an eviction that says Evicting, so one whose grant was withdrawn must stop saying so.
      if (eviction.status?.phase === 'Evicting') turns.answered.push({ eviction, verdict: heldBack(decided) });
      continue;
    }
    const verdict = withComeback(view.fleet, snapshot.name, confirmed, nowMs);
    if (!verdict.granted || !verdict.target) {
      turns[verdict.ask ? 'asking' : 'answered'].push({ eviction, verdict });
      continue;
    }
    const holder = { name: eviction.metadata.name, uid: eviction.metadata.uid };
    const grant = { holder, target: verdict.target, verdict: verdict.explanation };
    turns.snapshot = reserve(snapshot, grant, nowMs);
    turns.granted.push({ eviction, reservation: reservationOf(grant, nowMs) });
  }
  return turns;
}
