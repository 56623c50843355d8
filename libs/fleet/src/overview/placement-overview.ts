import type { Cell, Mark, PlacementRow } from '#api/overview';
import { availabilityOf } from '#engine/availability';
import type { CurrentBudgetStatus } from '#engine/budget-status';
import { nextChangeMs } from '#engine/next-change';
import { currentSnapshot, budgetStatusesOf, summarizePlacement } from '../assess.js';
import { actionFor } from '../drain/drain-filter.js';
import type { Fleet } from '../fleet.js';
import { reasonOfCopy } from './drain-readiness.js';

export interface PlacementOverview {
  /** Unset for bindings whose placement is gone. */
  readonly row?: PlacementRow;
  /** By binding UID. */
  readonly marks: ReadonlyMap<string, Mark>;
  /** By budget id. */
  readonly budgetStatuses: ReadonlyMap<string, CurrentBudgetStatus>;
  readonly recheckAtMs: number;
}

/** Yields after each copy, so that the caller can let other work run. */
export function* placementOverviewOf(fleet: Fleet, key: string, nowMs: number): Generator<void, PlacementOverview> {
  const placement = fleet.placements.get(key);
  const snapshot = currentSnapshot(fleet, key, nowMs);
  const budgetStatuses = budgetStatusesOf(fleet, key, nowMs);
  const states = new Map(availabilityOf(snapshot, nowMs).down.map(({ copy, state }) => [copy.uid, state]));
  const marks = new Map<string, Mark>();
  const cells: Cell[] = [];
  const budgetRechecksMs = [...budgetStatuses.values()].map((each) => each.recheckAtMs);
  let recheckAtMs = Math.min(nextChangeMs(snapshot, nowMs), ...budgetRechecksMs);
  for (const binding of fleet.bindings.by('placement', key)) {
    const reason = reasonOfCopy(fleet, snapshot, { binding, action: actionFor(fleet, binding) }, nowMs);
    recheckAtMs = Math.min(recheckAtMs, reason.recheckAtMs ?? Infinity);
    marks.set(binding.uid, reason.mark);
    cells.push({ cluster: binding.slot, mark: reason.mark, down: states.get(binding.uid) });
    yield;
  }
  if (!placement) return { marks, budgetStatuses, recheckAtMs };
  const { placement: id, budgets, ...summary } = summarizePlacement(placement, snapshot, nowMs);
  const guarded = budgets.some(({ enforcement }) => !enforcement);
  const row = { id, ...summary, guarded, budgets: [...budgetStatuses.keys()], cells };
  return { row, marks, budgetStatuses, recheckAtMs };
}
