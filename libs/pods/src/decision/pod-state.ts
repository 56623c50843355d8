// Presents pods to the engine that decides about placements. Each pod is a copy, and its slot is "cluster/name".
import type { Hold, KnownMember, LedgerSpec, PodEntries } from '#api/kinds/ledger';
import { countOf, listOf } from '#api/words';
import { entriesOf } from '#engine/ledger';
import type { Budget, Copy, Snapshot, Subject } from '#engine/model';
import { recover } from '#engine/recovery';
import { recoverReservations, type ReservationEvidence } from '#engine/reservation-recovery';
import { rulesFor } from '#engine/rules/registry';
import { canStillLand, stillMatters } from './holds.js';
import { rulesOf, scopeOf, type PodBudget } from './pod-rules.js';
import { podCopiesOf, type MemberPods, type PodCopies } from './pod-copies.js';

const PODS: Subject = {
  one: 'pod',
  many: 'pods',
  slot: 'pod',
  reservedState: 'being evicted',
  replaceable: true,
  headroomUpTo: 50,
};

/** A decision lists the selected pods, and a ledger may name each of them. */
export const MAX_SELECTED = 5000;

/** One budget's pods and ledger, as a round finds and changes them. */
export interface PodState extends Pick<PodCopies, 'members' | 'held' | 'podStates' | 'unseenClusters'> {
  readonly object: PodBudget;
  readonly budget: Budget;
  readonly snapshot: Snapshot;
  readonly holds: readonly Hold[];
  /** Set if the budget's rules need the expected number of pods, and some member has never been counted. */
  readonly whyExpectedUnknown?: string;
}

export function knownMembersOf(object: PodBudget, ledger: LedgerSpec | undefined): KnownMember[] {
  return ledger?.pods?.scope === scopeOf(object) ? (ledger.pods.members ?? []) : [];
}

export function podEntriesOf({ object, holds, members }: PodState): PodEntries {
  return { scope: scopeOf(object), holds: [...holds], members: [...members] };
}

const replicasIn = (members: readonly KnownMember[]): number =>
  members.flatMap(({ owners }) => owners).reduce((sum, { replicas }) => sum + replicas, 0);

const clusterOf = (slot: string): string => slot.slice(0, slot.lastIndexOf('/'));

/**
 * How many of a member's expected pods are missing without being terminating or recorded as evicted. Each replacement
 * is set against the pod that it replaces, so that an extra pod cannot hide a missing one.
 */
function unaccountedIn(member: KnownMember, copies: readonly Copy[], ledger: LedgerSpec | undefined): number {
  const isHere = ({ slot }: { slot: string }): boolean => clusterOf(slot) === member.cluster;
  const here = copies.filter(isHere);
  const staying = new Map(here.filter(({ leaving }) => !leaving).map((copy) => [copy.slot, copy]));
  const recorded = ledger?.evicted?.filter((record) => isHere(record) && record.open?.length) ?? [];
  // Names that are leaving or were evicted, and have not come back.
  const owed = new Set([...here, ...recorded].map(({ slot }) => slot).filter((slot) => !staying.has(slot)));
  // Names that served before any eviction, so cannot be replacements.
  const old = new Set(ledger?.serving ?? staying.keys());
  // An evicted name that is back replaces only itself.
  const returning = new Set(recorded.map(({ slot }) => slot));
  const replacements = [...staying.values()].filter(
    ({ slot, servingSinceMs }) => servingSinceMs === undefined && !old.has(slot) && !returning.has(slot),
  );
  return Math.max(0, replicasIn([member]) - staying.size - Math.max(0, owed.size - replacements.length));
}

/** Holds expire by `readAtMs`, taken before the members were read, so the pods show what an expired hold deleted. */
export function podStateOf(
  object: PodBudget,
  memberPods: readonly MemberPods[],
  ledger: LedgerSpec | undefined,
  readAtMs: number,
  nowMs: number,
): PodState {
  const { budget: written, groupingOf } = rulesOf(object);
  const holds = (ledger?.pods?.holds ?? []).filter((hold) => stillMatters(hold, readAtMs));
  const heldSlots = new Set(holds.filter((hold) => canStillLand(hold, readAtMs)).map(({ slot }) => slot));
  const podCopies = podCopiesOf(object, memberPods, knownMembersOf(object, ledger), heldSlots, nowMs);
  const { members, copies, unowned, labels, held, podStates, unseenClusters } = podCopies;

  const needsExpected = rulesFor(written).some((rule) => rule.needsExpected(written));
  const counted = new Set(members.map(({ cluster }) => cluster));
  const neverCounted = [...unseenClusters.keys()].filter((cluster) => !counted.has(cluster));
  const expected = unowned.length > 0 ? undefined : replicasIn(members);
  const configError = written.configError ?? selectionErrorOf(copies.length, needsExpected ? unowned : []);
  const budget = { ...written, configError };
  // A pod that is gone still counts against its zone and partition, until the expected number are available without it.
  const hasAllExpected =
    copies.filter((copy) => !copy.leaving && copy.servingSinceMs !== undefined).length >= (expected ?? 0);
  const seen: Snapshot = {
    name: `${object.spec.namespace}/${object.metadata.name}`,
    subject: PODS,
    state: 'Present',
    expected,
    copies,
    unaccounted: members.reduce((sum, member) => sum + unaccountedIn(member, copies, ledger), 0),
    budgets: [budget],
    ledger: entriesOf(ledger ?? {}),
    labelsOf: (slot) => labels.get(slot) ?? (hasAllExpected ? undefined : {}),
    groupingOf,
  };
  const whyExpectedUnknown =
    needsExpected && neverCounted.length > 0
      ? `budget ${budget.name} cannot tell how many pods to expect in ${listOf(neverCounted)}, which it has never counted`
      : undefined;
  const snapshot = recover(withoutEndedReservations(seen, heldSlots, unseenClusters, nowMs), nowMs);
  return { object, budget, snapshot, holds, members, held, podStates, unseenClusters, whyExpectedUnknown };
}

function selectionErrorOf(selected: number, unowned: readonly string[]): string | undefined {
  if (selected > MAX_SELECTED) return `selects more than ${countOf(MAX_SELECTED, 'pod')}; narrow its selector`;
  if (unowned.length === 0) return undefined;
  return `selects ${listOf(unowned)}, with no owner that has a scale, so no number of pods is expected; use only a whole minAvailable, or narrow the selector`;
}

/** Ends the reservations of pods that were deleted, and of those whose hold has expired. Holds are not affected. */
function withoutEndedReservations(
  seen: Snapshot,
  heldSlots: ReadonlySet<string>,
  unseenClusters: PodState['unseenClusters'],
  nowMs: number,
): Snapshot {
  const staying = new Set(seen.copies.filter(({ leaving }) => !leaving).map(({ uid }) => uid));
  const evidence: ReservationEvidence = {
    // A pod that is missing because its member cannot be read is not known to have gone.
    hasLanded: ({ slot, copy }) =>
      !staying.has(copy.uid) && !(heldSlots.has(slot) && unseenClusters.has(clusterOf(slot))),
    canLand: ({ slot }) => heldSlots.has(slot),
    // The member's API server deletes the pod, so there is nothing here to resume or to fence.
    isWanted: () => true,
  };
  return recoverReservations(seen, evidence, nowMs).snapshot;
}

/** For example, "east-1 cannot be seen and counts as down: …". Undefined if every member was read. */
export function describeUnseen({ unseenClusters }: PodState): string | undefined {
  const [problem] = unseenClusters.values();
  const counts = unseenClusters.size === 1 ? 'counts' : 'count';
  return problem && `${listOf([...unseenClusters.keys()])} cannot be seen and ${counts} as down: ${problem}`;
}
