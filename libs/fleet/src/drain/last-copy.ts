import { censusOf, describe } from '#engine/census';
import { decide, type Request, type Verdict } from '#engine/decide';
import { nextChangeMs } from '#engine/next-change';
import type { Copy, Snapshot } from '#engine/snapshot';
import type { Fleet } from '../fleet.js';
import { noSpareFor } from '../spare.js';

/** What an eviction that a drain filed now would be told. */
export function prospectOf(fleet: Fleet, snapshot: Snapshot, request: Request, nowMs: number): Verdict {
  const verdict = decide(snapshot, { ...request, waitUntilMs: Infinity }, nowMs);
  return request.force ? verdict : unlessStranded(fleet, snapshot, verdict, nowMs);
}

/** It is the last that is available, or the last that has been delivered to a member that can be heard. */
function isLast(snapshot: Snapshot, target: Copy, nowMs: number): boolean {
  const { up } = censusOf(snapshot, nowMs);
  if (up.size > (up.has(target.slot) ? 1 : 0)) return false;
  if (target.servingSinceMs !== undefined) return true;
  const going = new Set([target.uid, ...(snapshot.ledger.reservations ?? []).map(({ copy }) => copy.uid)]);
  const isDelivered = ({ uid, mayServe, leaving, wanted, host }: Copy): boolean =>
    mayServe === true && wanted && !leaving && host === 'Healthy' && !going.has(uid);
  return target.mayServe === true && !snapshot.copies.some(isDelivered);
}

/** A drain never takes a PickN placement's last copy when no replacement would start, whatever its budgets allow. */
export function unlessStranded(fleet: Fleet, snapshot: Snapshot, verdict: Verdict, nowMs: number): Verdict {
  const { target, explanation, granted, ask } = verdict;
  const placement = fleet.placements.get(snapshot.name);
  const wouldGo = granted === true || ask !== undefined;
  if (!target || !wouldGo || placement?.policy !== 'PickN' || !placement.expected) return verdict;
  const noSpare = isLast(snapshot, target, nowMs) && noSpareFor(fleet, placement, target, snapshot.ledger, nowMs);
  if (!noSpare) return verdict;
  const message = `${describe(censusOf(snapshot, nowMs))}, ${target.slot} holds the last, and ${noSpare.why}; ${noSpare.fix}`;
  return {
    phase: 'Waiting',
    target,
    explanation: { code: 'NoSpareCluster', message, budgets: explanation.budgets },
    recheckAtMs: nextChangeMs(snapshot, nowMs),
  };
}
