// What removing unmoor would leave behind. An error would go on doing harm; a warning is worth knowing.
import type { Diagnosis } from '#api/assessment';
import { isDrainFinished, isFinished } from '#api/codes';
import { DRAIN, EVICTION } from '#api/kind';
import type { ClusterDrain } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import { keyOf, ownerOf, placementKeyOf, type Stored } from '#api/object';
import { shellLine } from '#api/shell';
import { countOf } from '#api/words';
import { idOf, isEnforced, titleOf } from '#engine/budgets';
import { kubeFleetBudgetFor } from '#kubefleet/budget';
import { KUBEFLEET_BUDGET, MEMBER } from '#kubefleet/kinds';
import { isCordoned } from '#kubefleet/taints';
import type { Fleet } from '../fleet.js';
import type { BudgetFacts } from '../placement-budgets.js';

export function cordonsLeft({ members }: Fleet): Diagnosis[] {
  return [...members.values()].filter(isCordoned).map(({ name }) => ({
    severity: 'error',
    check: 'CordonLeft',
    kind: MEMBER.kind,
    name,
    message: `${name} would stay cordoned, and be given no new placements`,
    command: shellLine('unmoor', 'uncordon', name),
  }));
}

export function drainsLeft(drains: readonly Stored<ClusterDrain>[]): Diagnosis[] {
  return drains
    .filter((drain) => !isDrainFinished(drain))
    .map(({ metadata: { name }, status }) => ({
      severity: 'error',
      check: 'DrainUnfinished',
      kind: DRAIN.kind,
      name,
      message: `drain ${name} would stay ${status?.phase ?? 'Pending'}, and go on if unmoor were installed again; let it finish, or delete it with its evictions`,
      command: shellLine('unmoor', 'delete', 'drain', name),
    }));
}

/** The evictions of an unfinished drain are not listed, because the drain would only create them again. */
export function evictionsLeft(
  evictions: readonly Stored<ClusterEviction>[],
  drains: readonly Stored<ClusterDrain>[],
): Diagnosis[] {
  const running = new Set(drains.filter((drain) => !isDrainFinished(drain)).map(({ metadata }) => metadata.uid));
  return evictions
    .filter((eviction) => !isFinished(eviction) && !running.has(ownerOf(eviction, DRAIN)?.uid ?? ''))
    .map(({ metadata: { name }, spec }) => ({
      severity: 'error',
      check: 'EvictionUnfinished',
      kind: EVICTION.kind,
      name,
      message: `the eviction of ${placementKeyOf(spec)} from ${spec.clusterName} would never end, and could go ahead if unmoor were installed again; let it finish, or delete it`,
      command: shellLine('unmoor', 'delete', 'eviction', name),
    }));
}

/** No command to delete a budget is suggested, because unmoor is still running and would evict without it. */
export function budgetsLeft(fleet: Fleet, podBudgets: readonly Stored[]): Diagnosis[] {
  const about = { severity: 'warning', check: 'BudgetUnenforced' } as const;
  const ofPlacements = [...fleet.budgets.values()]
    .filter(({ fromKubeFleet }) => !fromKubeFleet)
    .map((budget): Diagnosis => {
      const [name, substitute] = [keyOf(budget), substituteFor(fleet, budget)];
      const lost = `${titleOf(budget)} would stop guarding ${countOf(fleet.selectedBy(budget).length, 'placement')}`;
      return {
        ...about,
        kind: budget.kind,
        name,
        message: substitute ? `${lost}; a budget of KubeFleet's own can keep its count, and no other rule` : lost,
        command: substitute && `${shellLine('echo', JSON.stringify(substitute))} | kubectl create -f -`,
      };
    });
  const others = (budgets: readonly Stored[], subject: string): Diagnosis[] =>
    budgets.map(({ kind, metadata: { name } }) => ({
      ...about,
      kind,
      name,
      message: `budget ${name} would stop guarding its ${subject}, and KubeFleet has nothing in its place`,
    }));
  const ofMembers = others([...fleet.memberBudgets.values()], 'member clusters');
  return [...ofPlacements, ...ofMembers, ...others(podBudgets, 'pods')];
}

/** The budget of KubeFleet's own that could take this one's place, unless the placement has one already. */
function substituteFor(fleet: Fleet, budget: BudgetFacts): object | undefined {
  const placement = fleet.placements.get(budget.placement ?? '');
  if (!placement || !isEnforced(budget) || fleet.mode === 'embedded') return undefined;
  const exists = fleet.budgets.get(idOf({ kind: KUBEFLEET_BUDGET.kind, name: placement.key }));
  return exists ? undefined : kubeFleetBudgetFor(placement, budget.rules);
}
