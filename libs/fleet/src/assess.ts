// The computed state of placements, bindings and clusters that `unmoor get` and `unmoor status` show.
import type { BindingAssessment, ClusterAssessment, PlacementAssessment } from '#api/assessment';
import type { Stored } from '#api/object';
import { compareText } from '#api/words';
import { applicableBudgets } from '#engine/applicable-budgets';
import { availabilityOf, typicalAvailability } from '#engine/availability';
import { budgetSummaryOf } from '#engine/budget-result';
import { budgetStatusOf, headroomOf, type CurrentBudgetStatus } from '#engine/budget-status';
import { idOf, isEnforced } from '#engine/budgets';
import type { Copy, Snapshot } from '#engine/model';
import { recover } from '#engine/recovery';
import { readBinding, type BindingFacts } from '#kubefleet/binding';
import type { Binding } from '#kubefleet/kinds';
import type { PlacementFacts } from '#kubefleet/placement';
import { matchesPolicy } from '#kubefleet/scheduler/filters';
import { isCordoned } from '#kubefleet/taints';
import type { Fleet } from './fleet.js';
import { snapshotOf } from './placement-snapshot.js';
import { decideEviction } from './replacement/decide-eviction.js';

/** The placement as the next decision would find it, with the ledger's records brought up to date. */
export function currentSnapshot(fleet: Fleet, key: string, nowMs: number): Snapshot {
  return recover(snapshotOf(fleet, key, nowMs), nowMs);
}

function assess(
  fleet: Fleet,
  snapshot: Snapshot,
  copy: Pick<Copy, 'name' | 'uid' | 'slot'>,
  nowMs: number,
): BindingAssessment {
  const { name, uid, slot } = copy;
  const { phase, explanation, action } = decideEviction(fleet, snapshot, { slot, dryRun: true }, nowMs);
  const { up, down } = availabilityOf(snapshot, nowMs);
  const available = up.get(slot)?.uid === uid;
  return {
    placement: snapshot.name,
    cluster: slot,
    binding: name,
    available,
    state: available ? 'available' : (down.find((each) => each.copy.uid === uid)?.state ?? 'replaced'),
    evictable: phase === 'WouldEvict' || action === 'probe',
    code: explanation.code,
    message: explanation.message + (action === 'probe' ? ', if its health gate is open' : ''),
  };
}

export function assessBinding(fleet: Fleet, binding: Stored<Binding>, nowMs: number): BindingAssessment {
  const facts = readBinding(binding);
  return assess(fleet, currentSnapshot(fleet, facts.placement ?? '', nowMs), facts, nowMs);
}

export function summarizePlacement(
  placement: PlacementFacts,
  snapshot: Snapshot,
  nowMs: number,
): Omit<PlacementAssessment, 'bindings'> {
  const budgets = applicableBudgets(snapshot);
  const summaries = budgets.map((budget) =>
    budgetSummaryOf(budget, typicalAvailability(snapshot, nowMs, budget.rules.minReadySeconds)),
  );
  const requirements = summaries.flatMap(({ enforcement, required }) => (enforcement ? [] : (required ?? [])));
  const { up } = availabilityOf(snapshot, nowMs);
  const unobstructed = [...up.values()].filter((copy) => !snapshot.obstaclesTo?.(copy).length).length;
  return {
    placement: placement.key,
    policy: placement.policy,
    expected: placement.expected,
    available: up.size,
    required: requirements.length > 0 ? Math.max(...requirements) : undefined,
    allowed: placement.deleting
      ? 0
      : Math.min(unobstructed, headroomOf(snapshot, budgets.filter(isEnforced), nowMs).allowed),
    budgets: summaries,
  };
}

export function assessPlacement(fleet: Fleet, key: string, nowMs: number): PlacementAssessment | undefined {
  const placement = fleet.placements.get(key);
  if (!placement) return undefined;
  const snapshot = currentSnapshot(fleet, key, nowMs);
  const bindings = snapshot.copies.map((copy) => assess(fleet, snapshot, copy, nowMs));
  bindings.sort((a, b) => compareText(a.cluster, b.cluster));
  return { ...summarizePlacement(placement, snapshot, nowMs), bindings };
}

export function assessCluster(fleet: Fleet, name: string, nowMs: number): ClusterAssessment {
  const bindings = fleet.bindings.by('cluster', name);
  const isBlocked = (binding: BindingFacts): boolean =>
    !assess(fleet, currentSnapshot(fleet, binding.placement ?? '', nowMs), binding, nowMs).evictable;
  return {
    cluster: name,
    health: fleet.healthOf(name, nowMs),
    cordoned: isCordoned(fleet.members.get(name)),
    bindings: bindings.length,
    blocked: bindings.filter(isBlocked).length,
  };
}

/** The status of each budget that applies to the placement, by budget id. */
export function budgetStatusesOf(fleet: Fleet, key: string, nowMs: number): Map<string, CurrentBudgetStatus> {
  const placement = fleet.placements.get(key);
  if (!placement || placement.deleting || fleet.budgetsOf(placement).length === 0) return new Map();
  const snapshot = currentSnapshot(fleet, key, nowMs);
  const suitable = (): number =>
    [...fleet.members.values()].filter((member) => matchesPolicy(placement, member)).length;
  const mostCopies = placement.expected ?? Math.max(suitable(), new Set(snapshot.copies.map(({ slot }) => slot)).size);
  return new Map(
    applicableBudgets(snapshot).map((budget) => [idOf(budget), budgetStatusOf(snapshot, budget, mostCopies, nowMs)]),
  );
}
