// What the doctor checks in replacements, and in the budgets that ask for them.
import type { Diagnosis } from '#api/assessment';
import { keyOf, refOf } from '#api/object';
import { stayingCopies } from '#engine/availability';
import { titleOf } from '#engine/budgets';
import type { Snapshot } from '#engine/model';
import { budgetWithReplaceFirst } from '#engine/replace-first';
import type { BindingFacts } from '#kubefleet/binding';
import { kindsIn } from '#kubefleet/kinds';
import type { PlacementFacts } from '#kubefleet/placement';
import { matchesPolicy } from '#kubefleet/scheduler/filters';
import type { Fleet } from '../fleet.js';
import { replacementsIn } from '../replacement/labelled-bindings.js';
import { leftoversOf } from '../replacement/leftovers.js';
import { suitableClusters, whyNoCluster } from '../replacement/pick-cluster.js';
import { whyNoExtraCopy } from '../replacement/surge.js';

function warningOn(binding: BindingFacts, check: Diagnosis['check'], message: string): Diagnosis {
  return { severity: 'warning', check, kind: kindsIn(binding.namespace).binding.kind, name: keyOf(binding), message };
}

/** Why none of the placement's copies has a cluster to move to, as a clause. */
function whyNowhereToGo(
  fleet: Fleet,
  placement: PlacementFacts,
  snapshot: Snapshot,
  nowMs: number,
): string | undefined {
  const copies = stayingCopies(snapshot);
  // A move that is under way may hold the only spare cluster, and frees another when it ends.
  if (snapshot.copies.length !== snapshot.expected || copies.length !== snapshot.expected) return undefined;
  // A drain brings a namespace to another cluster with its carrier, so there it is enough that the policy allows one.
  const couldFollowCarrier =
    refOf(placement.key).namespace !== undefined &&
    [...fleet.members.values()].some(
      (member) => matchesPolicy(placement, member) && copies.every(({ slot }) => slot !== member.name),
    );
  const sources = copies.map((target) => ({ fleet, placement, snapshot, target, nowMs }));
  if (couldFollowCarrier || sources.some((source) => suitableClusters(source).length > 0)) return undefined;
  return sources[0] && whyNoCluster(sources[0]);
}

/** A budget that asks for replacements that cannot start protects less than its owner thinks. */
export function unreplaceablePlacements(fleet: Fleet, snapshots: readonly Snapshot[], nowMs: number): Diagnosis[] {
  return snapshots.flatMap((snapshot): Diagnosis[] => {
    const { name } = snapshot;
    const [budget, placement] = [budgetWithReplaceFirst(snapshot, true), fleet.placements.get(name)];
    const why =
      budget && placement && (whyNoExtraCopy(placement, snapshot) ?? whyNowhereToGo(fleet, placement, snapshot, nowMs));
    if (!budget || why === undefined) return [];
    // A budget for many placements is expected to cover some that are not PickN, and some singletons.
    const isExpected = placement?.policy !== 'PickN' || budgetWithReplaceFirst(snapshot, false) !== undefined;
    if (isExpected && fleet.budgets.by('placement', name).every((named) => named !== budget)) return [];
    const message = `${titleOf(budget)} sets replaceFirst, but no replacement can start: ${why}`;
    const { kind } = kindsIn(refOf(name).namespace).placement;
    return [{ severity: 'warning', check: 'CannotReplace', kind, name, message }];
  });
}

export function heldReplacements(fleet: Fleet, snapshots: readonly Snapshot[], nowMs: number): Diagnosis[] {
  return snapshots
    .filter(({ name }) => fleet.bindings.has('replacement', name))
    .flatMap((snapshot) => leftoversOf(fleet, snapshot, nowMs).held)
    .map(({ binding, why }) => {
      const { placement = '', slot } = binding;
      const message = `the replacement of ${placement} on ${slot} is an extra copy now, and is removed once it is not needed: ${why}`;
      return warningOn(binding, 'ReplacementHeld', message);
    });
}

/** For `doctor --uninstall`. No command is suggested, because deleting a binding would go round the budgets. */
export function replacementsLeft(fleet: Fleet): Diagnosis[] {
  return replacementsIn(fleet).map((binding) => {
    const { placement = '', slot } = binding;
    const message = `the replacement of ${placement} on ${slot} would stay as an extra copy until KubeFleet's scheduler next wakes; end its eviction, and give unmoor time to remove it`;
    return warningOn(binding, 'ReplacementLeft', message);
  });
}
