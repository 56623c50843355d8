// Builds the engine's input for one placement from the fleet.
import type { DisruptionLedger } from '#api/kinds/ledger';
import type { Stored } from '#api/object';
import { entriesOf } from '#engine/ledger';
import type { Copy, Snapshot, Subject } from '#engine/model';
import type { BindingFacts } from '#kubefleet/binding';
import type { PlacementFacts } from '#kubefleet/placement';
import type { Fleet } from './fleet.js';
import { obstaclesTo } from './obstacles.js';
import type { BudgetFacts } from './placement-budgets.js';
import { whyNoSurge } from './replacement/surge.js';
import { noSpareFor } from './spare-cluster.js';

const BINDINGS: Subject = { one: 'copy', many: 'copies', reservedState: 'being evicted', replaceable: true };

/** Objects read live from the API server, which override the cached ones. A key set to undefined means "none". */
export interface DirectReads {
  placement?: PlacementFacts;
  bindings?: readonly BindingFacts[];
  ledger?: Stored<DisruptionLedger>;
  kubeFleetBudget?: BudgetFacts;
}

/** The fields are copied one by one, which is several times faster than a spread on this hot path. */
function copyOf(fleet: Fleet, placement: PlacementFacts | undefined, binding: BindingFacts, nowMs: number): Copy {
  const host = fleet.healthOf(binding.slot, nowMs);
  return {
    name: binding.name,
    uid: binding.uid,
    version: binding.version,
    slot: binding.slot,
    host,
    dead: host !== 'Healthy' && fleet.health.isDead(binding.slot, nowMs),
    leaving: binding.leaving,
    placed: binding.placed,
    wanted: binding.wanted,
    servingSinceMs: binding.servingSinceMs,
    minReadySeconds: binding.untracked ? placement?.unavailablePeriodSeconds : undefined,
    mayServe: binding.mayServe,
    reportsFailure: binding.reportsFailure,
    failedAtMs: binding.failedAtMs,
    whyNotServing: binding.whyNotServing,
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
    canSurge: placement && whyNoSurge(placement) === undefined,
    obstaclesTo: placement && ((target) => obstaclesTo(fleet, placement, target)),
    whyNoSpare:
      placement?.policy === 'PickN'
        ? (target, entries) => noSpareFor(fleet, placement, target, entries, nowMs)?.why
        : undefined,
  };
}
