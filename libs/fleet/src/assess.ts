import type { BindingAssessment, ClusterAssessment, PlacementAssessment } from '#api/assessment';
import type { Stored } from '#api/object';
import { compareText } from '#api/words';
import { applicable, idOf, isEnforced } from '#engine/budgets';
import { censusOf, typicalCensus } from '#engine/census';
import { decide } from '#engine/decide';
import { headroomOf, outlookOf, type Outlook } from '#engine/outlook';
import { recover } from '#engine/recovery';
import { standingOf } from '#engine/ruling';
import type { Snapshot } from '#engine/snapshot';
import { readBinding, type BindingFacts } from './binding.js';
import type { Fleet } from './fleet.js';
import type { Binding } from './kinds.js';
import type { PlacementFacts } from './placement.js';
import { suits } from './scheduler/filters.js';
import { snapshotOf } from './snapshot.js';
import { isCordoned } from './taints.js';

/** The placement as the next decision would find it. */
export function currentSnapshot(fleet: Fleet, key: string, nowMs: number): Snapshot {
  return recover(snapshotOf(fleet, key, nowMs), nowMs);
}

function assess(
  snapshot: Snapshot,
  { name, uid, slot }: Pick<BindingFacts, 'name' | 'uid' | 'slot'>,
  nowMs: number,
): BindingAssessment {
  const { phase, explanation, ask } = decide(snapshot, { slot, dryRun: true }, nowMs);
  const { up, down } = censusOf(snapshot, nowMs);
  const available = up.get(slot)?.uid === uid;
  return {
    placement: snapshot.name,
    cluster: slot,
    binding: name,
    available,
    state: available ? 'available' : (down.find(({ copy }) => copy.uid === uid)?.state ?? 'replaced'),
    evictable: phase === 'WouldEvict' || ask !== undefined,
    code: explanation.code,
    message: explanation.message + (ask ? ', if its health gate is open' : ''),
  };
}

export function assessBinding(fleet: Fleet, binding: Stored<Binding>, nowMs: number): BindingAssessment {
  const facts = readBinding(binding);
  return assess(currentSnapshot(fleet, facts.placement ?? '', nowMs), facts, nowMs);
}

export function standingOfPlacement(
  placement: PlacementFacts,
  snapshot: Snapshot,
  nowMs: number,
): Omit<PlacementAssessment, 'bindings'> {
  const budgets = applicable(snapshot);
  const standings = budgets.map((budget) =>
    standingOf(budget, typicalCensus(snapshot, nowMs, budget.rules.minReadySeconds)),
  );
  const demands = standings.flatMap(({ enforcement, required }) => (enforcement ? [] : (required ?? [])));
  const { up } = censusOf(snapshot, nowMs);
  const unhindered = [...up.values()].filter((copy) => !snapshot.obstaclesTo?.(copy).length).length;
  return {
    placement: placement.key,
    policy: placement.policy,
    expected: placement.expected,
    available: up.size,
    required: demands.length > 0 ? Math.max(...demands) : undefined,
    allowed: placement.deleting
      ? 0
      : Math.min(unhindered, headroomOf(snapshot, budgets.filter(isEnforced), nowMs).allowed),
    budgets: standings,
  };
}

export function assessPlacement(fleet: Fleet, key: string, nowMs: number): PlacementAssessment | undefined {
  const placement = fleet.placements.get(key);
  if (!placement) return undefined;
  const snapshot = currentSnapshot(fleet, key, nowMs);
  const bindings = snapshot.copies.map((copy) => assess(snapshot, copy, nowMs));
  bindings.sort((a, b) => compareText(a.cluster, b.cluster));
  return { ...standingOfPlacement(placement, snapshot, nowMs), bindings };
}

export function assessCluster(fleet: Fleet, name: string, nowMs: number): ClusterAssessment {
  const bindings = fleet.bindings.by('cluster', name);
  const isBlocked = (binding: BindingFacts): boolean =>
    !assess(currentSnapshot(fleet, binding.placement ?? '', nowMs), binding, nowMs).evictable;
  return {
    cluster: name,
    health: fleet.healthOf(name, nowMs),
    cordoned: isCordoned(fleet.members.get(name)),
    bindings: bindings.length,
    blocked: bindings.filter(isBlocked).length,
  };
}

/** How each budget that applies to the placement stands, by budget id. */
export function outlooksOf(fleet: Fleet, key: string, nowMs: number): Map<string, Outlook> {
  const placement = fleet.placements.get(key);
  if (!placement || placement.deleting || fleet.budgetsOf(placement).length === 0) return new Map();
  const snapshot = currentSnapshot(fleet, key, nowMs);
  const suitable = (): number => [...fleet.members.values()].filter((member) => suits(placement, member)).length;
  const mostCopies = placement.expected ?? Math.max(suitable(), new Set(snapshot.copies.map(({ slot }) => slot)).size);
  return new Map(applicable(snapshot).map((budget) => [idOf(budget), outlookOf(snapshot, budget, mostCopies, nowMs)]));
}
