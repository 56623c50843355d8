import type { DisruptionLedger } from '#api/kinds/ledger';
import type { Stored } from '#api/object';
import { entriesOf } from '#engine/ledger';
import type { Copy, Snapshot, Subject } from '#engine/snapshot';
import type { BindingFacts } from './binding.js';
import type { BudgetFacts } from './budget.js';
import type { Fleet } from './fleet.js';
import { obstaclesTo } from './obstacles.js';
import type { PlacementFacts } from './placement.js';
import { noSpareFor } from './spare.js';

const BINDINGS: Subject = { one: 'copy', many: 'copies', going: 'being evicted', replaceable: true };

/** Parts that were read directly, and stand in for what the fleet holds. A key set to undefined means "there is none". */
export interface DirectReads {
  placement?: PlacementFacts;
  bindings?: readonly BindingFacts[];
  ledger?: Stored<DisruptionLedger>;
  kubeFleetBudget?: BudgetFacts;
}

/** Field by field, which is several times quicker than a spread on this hot path. */
function copyOf(fleet: Fleet, placement: PlacementFacts | undefined, binding: BindingFacts, nowMs: number): Copy {
  const {
    name,
    uid,
    version,
    slot,
    leaving,
    placed,
    wanted,
    servingSinceMs,
    mayServe,
    reportsFailure,
    failedAtMs,
    trouble,
  } = binding;
  const host = fleet.healthOf(slot, nowMs);
  const dead = host !== 'Healthy' && fleet.health.isDead(slot, nowMs);
  const minReadySeconds = binding.untracked ? placement?.unavailablePeriodSeconds : undefined;
  return {
    name,
    uid,
    version,
    slot,
    host,
    dead,
    leaving,
    placed,
    wanted,
    servingSinceMs,
    minReadySeconds,
    mayServe,
    reportsFailure,
    failedAtMs,
    trouble,
  };
}

export function snapshotOf(fleet: Fleet, key: string, nowMs: number, direct: DirectReads = {}): Snapshot {
  const placement = 'placement' in direct ? direct.placement : fleet.placements.get(key);
  const ledger = 'ledger' in direct ? direct.ledger : placement && fleet.ledgers.get(placement.uid);
  let budgets = placement ? fleet.budgetsOf(placement) : [];
  if ('kubeFleetBudget' in direct) {
    budgets = budgets.filter(({ fromKubeFleet }) => !fromKubeFleet).concat(direct.kubeFleetBudget ?? []);
  }
  const bindings = direct.bindings ?? fleet.bindings.by('placement', key);
  return {
    name: key,
    subject: BINDINGS,
    state: !placement ? 'Absent' : placement.deleting ? 'Deleting' : 'Present',
    expected: placement?.expected,
    copies: bindings.map((binding) => copyOf(fleet, placement, binding, nowMs)),
    budgets,
    ledger: entriesOf(ledger?.spec ?? {}),
    labelsOf: (cluster) => fleet.members.get(cluster)?.labels ?? (fleet.members.size === 0 ? {} : undefined),
    obstaclesTo: placement && ((target) => obstaclesTo(fleet, placement, target)),
    whyNoSpare:
      placement?.policy === 'PickN'
        ? (target, entries) => noSpareFor(fleet, placement, target, entries, nowMs)?.why
        : undefined,
  };
}
