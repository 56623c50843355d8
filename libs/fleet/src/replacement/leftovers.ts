// What becomes of a binding that has the replacement label and no record. It is left over from a move that has ended,
// or from a create that landed late, which nothing can fence. Meanwhile it counts like any other copy.
import type { Reservation } from '#api/kinds/ledger';
import { availabilityOf, describeAvailability } from '#engine/availability';
import { evaluate } from '#engine/evaluation';
import { reservationOf, reserve, type Grant } from '#engine/ledger';
import type { Copy, Snapshot } from '#engine/model';
import { withOnlyCopyLimits } from '#engine/rules/registry';
import { isCopyReserved } from '#engine/reservations';
import type { BindingFacts } from '#kubefleet/binding';
import { finalizerPatchOf } from '#kubefleet/replacement-binding';
import type { Fleet } from '../fleet.js';
import { awaitsScheduler } from './surge.js';

export interface Leftovers {
  /** The snapshot with a reservation for each binding that is to be removed. */
  readonly snapshot: Snapshot;
  /** They have become expected copies, and lose the label. */
  readonly toAdopt: readonly BindingFacts[];
  readonly toRemove: readonly Reservation[];
  /** They were created just as their placement was deleted, so KubeFleet will never clean them up. */
  readonly orphans: readonly BindingFacts[];
  /** They are a surplus, but a budget, a namespace or a copy that is down needs them for now. */
  readonly held: readonly { readonly binding: BindingFacts; readonly why: string }[];
}

/** Removing a surplus restores the placement's usual state, so windows and health gates are not asked. */
function whyNeeded(snapshot: Snapshot, copy: Copy, nowMs: number): string | undefined {
  if (!copy.placed) return undefined;
  const { refusals } = evaluate({ ...snapshot, budgets: snapshot.budgets.map(withOnlyCopyLimits) }, copy, nowMs);
  return [...(snapshot.obstaclesTo?.(copy) ?? []), ...refusals][0]?.message ?? whyShortWithout(snapshot, copy, nowMs);
}

/** Nobody asked for this delete, so it may not leave the placement short even where the budgets would allow that. */
function whyShortWithout(snapshot: Snapshot, copy: Copy, nowMs: number): string | undefined {
  if (copy.servingSinceMs === undefined || copy.dead) return undefined;
  const availability = availabilityOf(snapshot, nowMs, 0, copy);
  const others = [...availability.up.keys()].filter((slot) => slot !== copy.slot);
  if (others.length >= (snapshot.expected ?? 0)) return undefined;
  return `${describeAvailability(availability)}, and would be short without it`;
}

/** Of several leftovers, the least useful is removed first, so that the best is left to be adopted. */
function usefulnessOf({ wanted, placed, servingSinceMs }: BindingFacts): number {
  return wanted ? 1 + Number(placed) + Number(servingSinceMs !== undefined) : 0;
}

function isSurplus(copy: Copy, all: readonly Copy[], expected = Infinity): boolean {
  const others = all.filter((each) => each !== copy && !each.leaving);
  // Two bindings on one cluster stop the placement's whole rollout, which then deletes neither, even if it is unwanted.
  const isDouble = others.some(({ slot }) => slot === copy.slot);
  return !copy.wanted || isDouble || others.filter(({ wanted }) => wanted).length >= expected;
}

export function leftoversOf(fleet: Fleet, start: Snapshot, nowMs: number): Leftovers {
  const [toAdopt, toRemove, held] = [[] as BindingFacts[], [] as Reservation[], [] as Leftovers['held'][number][]];
  const labelled = fleet.bindings.by('replacement', start.name);
  const isOrphan = (binding: BindingFacts): boolean =>
    !binding.placed && (!binding.leaving || finalizerPatchOf(binding) !== undefined);
  const orphans = start.state === 'Absent' ? labelled.filter(isOrphan) : [];
  const placement = fleet.placements.get(start.name);
  let snapshot = start;
  if (start.state !== 'Present' || !placement || awaitsScheduler(fleet, placement))
    return { snapshot, toAdopt, toRemove, orphans, held };

  for (const binding of labelled.toSorted((a, b) => usefulnessOf(a) - usefulnessOf(b))) {
    const { copies, ledger, expected } = snapshot;
    const copy = copies.find(({ uid }) => uid === binding.uid);
    const isReserved = ({ uid }: Copy): boolean => isCopyReserved(ledger, uid);
    if (!copy || copy.leaving || isReserved(copy) || copy.name === ledger.replacement?.bindingName) continue;
    // A reservation may yet be withdrawn, so it can neither justify an adoption nor be ignored by a removal.
    if (!isSurplus(copy, copies, expected)) toAdopt.push(binding);
    const staying = copies.filter((each) => !isReserved(each) && each.name !== ledger.replacement?.bindingName);
    if (!isSurplus(copy, staying, expected)) continue;
    const why = whyNeeded(snapshot, copy, nowMs);
    if (why !== undefined) {
      held.push({ binding, why });
      continue;
    }
    const message = `the replacement of ${snapshot.name} on ${copy.slot} is no longer needed`;
    // No eviction holds this grant, so a later round that finds it fences it and decides again.
    const holder = { name: copy.name, uid: copy.uid };
    const grant: Grant = { holder, target: copy, explanation: { code: 'WithinBudget', message }, surplus: true };
    snapshot = reserve(snapshot, grant, nowMs);
    toRemove.push(reservationOf(grant, nowMs));
  }
  return { snapshot, toAdopt, toRemove, orphans, held };
}
