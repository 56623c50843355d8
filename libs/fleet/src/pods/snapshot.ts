// Pods as a subject of the engine: each is a copy, in a slot of its own that is named by its cluster and its name.
import type { Hold, KnownMember, LedgerEntries, LedgerSpec, PodEntries, PodOwner } from '#api/kinds/ledger';
import type { Labels } from '#api/object';
import { countOf, listOf } from '#api/words';
import { entriesOf, release, withdraw } from '#engine/ledger';
import { recover } from '#engine/recovery';
import type { Budget, Copy, Snapshot, Subject } from '#engine/snapshot';
import { rulesOf, scopeOf, type PodBudget } from './budget.js';
import { isLive, stillMatters } from './holds.js';
import { slotOf, type PodFacts } from './pod.js';

const PODS: Subject = {
  one: 'pod',
  many: 'pods',
  slot: 'pod',
  going: 'being evicted',
  replaceable: true,
  headroomUpTo: 50,
};

/** A pod that is starting is not Ready either. */
const FAILED_AFTER_MS = 10 * 60_000;
/** A decision lists the selected pods, and a ledger may name each of them. */
export const MAX_SELECTED = 5000;

/** One member's part of what a budget selects, or why it cannot be seen. */
export type Sighting = { readonly cluster: string; readonly labels?: Labels } & (
  | { readonly pods: readonly PodFacts[]; readonly owners: readonly PodOwner[]; readonly unowned?: string }
  | { readonly problem: string }
);

/** One budget's pods and ledger, as a round finds and changes them. */
export interface PodState {
  readonly object: PodBudget;
  readonly budget: Budget;
  readonly snapshot: Snapshot;
  readonly holds: readonly Hold[];
  readonly members: readonly KnownMember[];
  /** The copies that a hold keeps from counting, as they would be without it. By slot. */
  readonly held: ReadonlyMap<string, Copy>;
  /** By slot. */
  readonly podStates: ReadonlyMap<string, PodFacts['state']>;
  /** By cluster, why it cannot be seen. */
  readonly unseen: ReadonlyMap<string, string>;
  /** Set if the limits need a count that some member has never given. */
  readonly blind?: string;
}

export function knownMembersOf(object: PodBudget, ledger: LedgerSpec | undefined): KnownMember[] {
  return ledger?.pods?.scope === scopeOf(object) ? (ledger.pods.members ?? []) : [];
}

export function podEntriesOf({ object, holds, members }: PodState): PodEntries {
  return { scope: scopeOf(object), holds: [...holds], members: [...members] };
}

function copyOf(slot: string, { name, uid, state, sinceMs }: PodFacts, nowMs: number): Copy {
  const service =
    state === 'Ready'
      ? { servingSinceMs: sinceMs }
      : { trouble: state === 'Pending' ? 'pending' : 'not Ready', failedAtMs: sinceMs + FAILED_AFTER_MS };
  return {
    name,
    uid,
    version: '',
    slot,
    // A pod on a dead node never finishes leaving, and must not keep a health gate closed for ever.
    host: state === 'Leaving' && nowMs - sinceMs > FAILED_AFTER_MS ? 'Silent' : 'Healthy',
    leaving: state === 'Leaving',
    placed: true,
    wanted: true,
    ...service,
  };
}

const replicasIn = (members: readonly KnownMember[]): number =>
  members.flatMap(({ owners }) => owners).reduce((sum, { replicas }) => sum + replicas, 0);

const clusterOf = (slot: string): string => slot.slice(0, slot.lastIndexOf('/'));

/** Counted member by member, with each replacement set against the pod that it replaces, so that no extra pod hides a missing one. */
function unaccountedIn(member: KnownMember, copies: readonly Copy[], ledger: LedgerSpec | undefined): number {
  const isHere = ({ slot }: { slot: string }): boolean => clusterOf(slot) === member.cluster;
  const here = copies.filter(isHere);
  const staying = new Map(here.filter(({ leaving }) => !leaving).map((copy) => [copy.slot, copy]));
  const recorded = ledger?.evicted?.filter((record) => isHere(record) && record.open?.length) ?? [];
  const owed = new Set([...here, ...recorded].map(({ slot }) => slot).filter((slot) => !staying.has(slot)));
  const old = new Set(ledger?.serving ?? staying.keys());
  const returning = new Set(recorded.map(({ slot }) => slot));
  const replacements = [...staying.values()].filter(
    ({ slot, servingSinceMs }) => servingSinceMs === undefined && !old.has(slot) && !returning.has(slot),
  );
  return Math.max(0, replicasIn([member]) - staying.size - Math.max(0, owed.size - replacements.length));
}

/** `lookedAtMs` is from before the members were read: only then has a hold that lapsed shown what it did. */
export function podStateOf(
  object: PodBudget,
  sightings: readonly Sighting[],
  ledger: LedgerSpec | undefined,
  lookedAtMs: number,
  nowMs: number,
): PodState {
  const { budget: written, topologyOf, groupingOf } = rulesOf(object);
  const holds = (ledger?.pods?.holds ?? []).filter((hold) => stillMatters(hold, lookedAtMs));
  const atRisk = new Set(holds.filter((hold) => isLive(hold, lookedAtMs)).map(({ slot }) => slot));
  const known = knownMembersOf(object, ledger);
  const [members, copies, unowned]: [KnownMember[], Copy[], string[]] = [[], [], []];
  const [labels, held, unseen] = [new Map<string, Labels>(), new Map<string, Copy>(), new Map<string, string>()];

  const podStates = new Map<string, PodFacts['state']>();

  for (const sighting of sightings) {
    const { cluster } = sighting;
    if ('problem' in sighting) {
      unseen.set(cluster, sighting.problem);
      members.push(...known.filter((member) => member.cluster === cluster));
      continue;
    }
    if (sighting.unowned !== undefined) unowned.push(slotOf(cluster, sighting.unowned));
    if (sighting.unowned === undefined || sighting.owners.length > 0)
      members.push({ cluster, owners: [...sighting.owners] });
    for (const pod of sighting.pods) {
      podStates.set(slotOf(cluster, pod.name), pod.state);
      if (pod.state === 'Finished') continue;
      const copy = copyOf(slotOf(cluster, pod.name), pod, nowMs);
      labels.set(copy.slot, topologyOf(pod, sighting.labels));
      if (atRisk.has(copy.slot)) held.set(copy.slot, copy);
      const trouble = 'within reach of an admitted eviction';
      copies.push(held.has(copy.slot) ? { ...copy, servingSinceMs: undefined, trouble } : copy);
    }
  }

  const { minAvailable, maxUnavailable, zones, partitions } = object.spec;
  const needsExpected = typeof minAvailable === 'string' || (maxUnavailable ?? zones ?? partitions) !== undefined;
  const never = [...unseen.keys()].filter((cluster) => !members.some((member) => member.cluster === cluster));
  const expected = unowned.length > 0 ? undefined : replicasIn(members);
  const budget = { ...written, fault: written.fault ?? faultIn(copies.length, needsExpected ? unowned : []) };
  // A pod that is gone is still owed, until all are there without it.
  const isWhole = copies.filter((copy) => !copy.leaving && copy.servingSinceMs !== undefined).length >= (expected ?? 0);
  const seen: Snapshot = {
    name: `${object.spec.namespace}/${object.metadata.name}`,
    subject: PODS,
    state: 'Present',
    expected,
    copies,
    unseen: members.reduce((sum, member) => sum + unaccountedIn(member, copies, ledger), 0),
    budgets: [budget],
    ledger: entriesOf(ledger ?? ({} satisfies LedgerEntries)),
    labelsOf: (slot) => labels.get(slot) ?? (isWhole ? undefined : {}),
    groupingOf,
  };
  const blind =
    needsExpected && never.length > 0
      ? `budget ${budget.name} cannot tell how many pods to expect in ${listOf(never)}, which it has never counted`
      : undefined;
  return {
    object,
    budget,
    snapshot: recover(settled(seen, atRisk, unseen), nowMs),
    holds,
    members,
    held,
    podStates,
    unseen,
    blind,
  };
}

function faultIn(selected: number, unowned: readonly string[]): string | undefined {
  if (selected > MAX_SELECTED) return `selects more than ${countOf(MAX_SELECTED, 'pod')}; narrow its selector`;
  if (unowned.length === 0) return undefined;
  return `selects ${listOf(unowned)}, with no owner that has a scale, so no number of pods is expected; use only a whole minAvailable, or narrow the selector`;
}

/** Ends the reservations of pods that have gone, and of those that stay for good. The hold on a name outlives both. */
function settled(seen: Snapshot, atRisk: ReadonlySet<string>, unseen: PodState['unseen']): Snapshot {
  const staying = new Set(seen.copies.filter(({ leaving }) => !leaving).map(({ uid }) => uid));
  return (seen.ledger.reservations ?? []).reduce((snapshot, reservation) => {
    if (atRisk.has(reservation.slot) && unseen.has(clusterOf(reservation.slot))) return snapshot;
    if (!staying.has(reservation.copy.uid)) return release(snapshot, reservation);
    return atRisk.has(reservation.slot) ? snapshot : withdraw(snapshot, reservation);
  }, seen);
}

/** "east-1 cannot be seen and counts as down (…)" */
export function describeUnseen({ unseen }: PodState): string | undefined {
  const [problem] = unseen.values();
  const counts = unseen.size === 1 ? 'counts' : 'count';
  return problem && `${listOf([...unseen.keys()])} cannot be seen and ${counts} as down: ${problem}`;
}
