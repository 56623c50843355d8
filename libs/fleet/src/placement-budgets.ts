import type { Kind } from '#api/kind';
import type { DisruptionBudget } from '#api/kinds/budget';
import type { LabelSelector } from '#api/kinds/label-selector';
import { keyOf, refOf, type Stored } from '#api/object';
import { selects } from '#api/selector';
import type { Budget } from '#engine/model';
import type { PlacementFacts } from '#kubefleet/placement';

export interface BudgetFacts extends Budget {
  readonly uid: string;
  /** The key of the one placement that it names. */
  readonly placement?: string;
  readonly selector?: LabelSelector;
}

export function readBudget({ kind }: Kind, { metadata, spec }: Stored<DisruptionBudget>): BudgetFacts {
  const { name, namespace, uid, generation } = metadata;
  const { placementName, placementNamespace, placementSelector } = spec;
  // A namespaced budget's own namespace always wins, whatever its spec says.
  const placement = placementName && keyOf({ name: placementName, namespace: namespace ?? placementNamespace });
  return { kind, name, namespace, uid, generation, rules: spec, placement, selector: placementSelector };
}

export function selectsPlacement(budget: BudgetFacts, { key, labels }: PlacementFacts): boolean {
  if (!budget.selector) return budget.placement === key;
  return (
    (budget.namespace === undefined || budget.namespace === refOf(key).namespace) && selects(budget.selector, labels)
  );
}
