import { typeOf } from '#api/kind';
import type { BudgetRules } from '#api/kinds/budget';
import { refOf, type Stored } from '#api/object';
import type { Budget } from '#engine/model';
import { KUBEFLEET_BUDGET, type KubeFleetBudget } from './kinds.js';
import type { PlacementFacts } from './placement.js';

/** One of KubeFleet's own budgets, which guards the placement of the same name. */
export function readKubeFleetBudget(budget: Stored<KubeFleetBudget>): Budget & { uid: string; placement: string } {
  const { name, uid, generation } = budget.metadata;
  const rules = { minAvailable: budget.spec.minAvailable, maxUnavailable: budget.spec.maxUnavailable };
  return { kind: KUBEFLEET_BUDGET.kind, name, uid, generation, rules, placement: name, fromKubeFleet: true };
}

/** A KubeFleet budget with the same count as these rules, or undefined if KubeFleet cannot express that count. */
export function kubeFleetBudgetFor(
  { key: name, policy }: PlacementFacts,
  { minAvailable, maxUnavailable }: BudgetRules,
): KubeFleetBudget | undefined {
  const hasCount = minAvailable !== undefined || maxUnavailable !== undefined;
  const fits = policy === 'PickAll' ? typeof minAvailable === 'number' : policy === 'PickN' && hasCount;
  if (!fits || refOf(name).namespace) return undefined;
  return { ...typeOf(KUBEFLEET_BUDGET), metadata: { name }, spec: { minAvailable, maxUnavailable } };
}
