import { LEDGER, typeOf } from '#api/kind';
import type { LedgerEntries } from '#api/kinds/ledger';
import type { PlannedEviction } from '#api/plan';
import type { Verdict } from '#engine/decide';
import { idOf } from '#engine/budgets';
import { entriesOf, supposeEvicted } from '#engine/ledger';
import { recover } from '#engine/recovery';
import { isOutOfContact, type Snapshot } from '#engine/snapshot';
import { currentSnapshot } from '../assess.js';
import type { BindingFacts } from '../binding.js';
import type { Fleet } from '../fleet.js';
import { keyOf, refOf } from '#api/object';
import { memberSnapshot } from '../member-budgets.js';
import { wouldLackNamespace } from '../namespaces.js';
import { MEMBER_LEDGER } from '../outages.js';
import { pickClusters, unscheduledOn } from '../scheduler/picks.js';
import { withCordon } from '../taints.js';
import { prospectOf } from './last-copy.js';

export const REHEARSED = {
  uid: 'plan',
  resourceVersion: '0',
  generation: 1,
  creationTimestamp: '1970-01-01T00:00:00Z',
};

/** A copy of the fleet on which evictions and cordons happen at once, and the scheduler always does its part. */
export class Rehearsal {
  readonly fleet: Fleet;
  private placed = 0;
  /** The keys of the new copies that have been delivered and are not available. */
  private readonly starting = new Set<string>();

  constructor(
    fleet: Fleet,
    public nowMs: number,
  ) {
    this.fleet = fleet.clone(nowMs);
    const reserved = new Set(
      [...fleet.ledgers.values()].flatMap(({ spec }) => spec.reservations ?? []).map(({ copy }) => copy.uid),
    );
    for (const binding of fleet.bindings.values())
      if (binding.leaving || reserved.has(binding.uid)) this.remove(binding);
    for (const { metadata, spec } of fleet.ledgers.values()) this.record(metadata.name, spec.placement, spec);
  }

  setCordon(cluster: string, cordoned: boolean): void {
    const { fleet, nowMs } = this;
    const member = fleet.members.get(cluster);
    if (!member) return;
    const snapshot = memberSnapshot(fleet, nowMs);
    const target = snapshot.copies.find(({ slot }) => slot === cluster);
    if (cordoned && target) this.record(MEMBER_LEDGER, undefined, supposeEvicted(snapshot, target, nowMs).ledger);
    fleet.members.set(cluster, { ...member, taints: withCordon(member.taints, cordoned) });
    this.record(MEMBER_LEDGER, undefined, recover(memberSnapshot(fleet, nowMs), nowMs).ledger);
  }

  /** One round for one placement. Gives a verdict for each binding, and removes those that may go. */
  evict(key: string, bindings: readonly BindingFacts[], force: boolean | undefined): Verdict[] {
    let snapshot = currentSnapshot(this.fleet, key, this.nowMs);
    const verdicts = bindings.map(({ slot }) => {
      const verdict = this.judge(snapshot, slot, force);
      const { target } = verdict;
      if (verdict.granted && target) snapshot = supposeEvicted(snapshot, target, this.nowMs);
      return verdict;
    });
    for (const binding of bindings.filter((_, index) => verdicts[index]?.granted)) this.remove(binding);
    this.recordFor(snapshot);
    return verdicts;
  }

  /** Places what the placement lacks, notes where in `evictions`, and says whether there was anything to place. */
  schedule(key: string, evictions: readonly PlannedEviction[] = []): boolean {
    const { fleet, nowMs } = this;
    const placement = fleet.placements.get(key);
    const picks = placement ? pickClusters(fleet, placement, nowMs) : [];
    for (const [index, slot] of picks.entries()) {
      const eviction = evictions[index];
      if (eviction && placement?.policy === 'PickN') eviction.replacement = slot;
      const unscheduled = unscheduledOn(fleet, key, slot);
      if (unscheduled) {
        fleet.bindings.set(keyOf(unscheduled), { ...unscheduled, wanted: true });
        continue;
      }
      const name = `planned:${++this.placed}`;
      const placed = !placement?.external;
      const state = {
        generation: 1,
        leaving: false,
        placed,
        mayServe: placed,
        wanted: true,
        hasFinalizers: true,
        trouble: placed ? undefined : 'not placed yet',
      };
      const binding = {
        name,
        namespace: refOf(key).namespace,
        uid: name,
        version: '0',
        placement: key,
        slot,
        ...state,
      };
      fleet.bindings.set(keyOf(binding), binding);
      if (placed) this.starting.add(keyOf(binding));
    }
    const started = this.start();
    this.recordFor(currentSnapshot(fleet, key, nowMs));
    return picks.length > 0 || started;
  }

  /** Makes the new copies available, but for those whose namespace is not there yet. Says whether any started. */
  private start(): boolean {
    const { fleet, nowMs, starting } = this;
    const before = starting.size;
    // Carriers come first, since they bring the namespaces.
    for (const key of [...starting].sort((a, b) => Number(a.includes('/')) - Number(b.includes('/')))) {
      const binding = fleet.bindings.get(key);
      const placement = fleet.placements.get(binding?.placement ?? '');
      if (binding && placement && wouldLackNamespace(fleet, placement, binding.slot)) continue;
      starting.delete(key);
      if (!binding) continue;
      fleet.bindings.set(key, { ...binding, servingSinceMs: nowMs });
      this.reportNamespaces(binding, true);
    }
    return starting.size < before;
  }

  /** A member that reports its namespaces, by which the scheduler filters, gains and loses them with their carrier. */
  private reportNamespaces({ placement = '', slot }: BindingFacts, arrived: boolean): void {
    const [member, carried] = [this.fleet.members.get(slot), this.fleet.placements.get(placement)?.carries?.names];
    if (!member?.namespaces || !carried) return;
    const others = member.namespaces.filter((name) => !carried.includes(name));
    this.fleet.members.set(slot, { ...member, namespaces: arrived ? [...others, ...carried].sort() : others });
  }

  private judge(snapshot: Snapshot, slot: string, force: boolean | undefined): Verdict {
    const verdict = prospectOf(this.fleet, snapshot, { slot, force }, this.nowMs);
    const readings = new Map(verdict.ask?.map((budget) => [idOf(budget), { open: true, message: '' }]));
    return verdict.ask ? prospectOf(this.fleet, snapshot, { slot, force, readings }, this.nowMs) : verdict;
  }

  private remove(binding: BindingFacts): void {
    const stuck = binding.hasFinalizers && isOutOfContact(this.fleet.healthOf(binding.slot, this.nowMs));
    this.fleet.bindings.set(keyOf(binding), stuck ? { ...binding, leaving: true } : undefined);
    this.reportNamespaces(binding, false);
  }

  private recordFor({ name, ledger }: Snapshot): void {
    const uid = this.fleet.placements.get(name)?.uid;
    if (uid !== undefined) this.record(uid, name, ledger);
  }

  /** Whatever was reserved has by now been done, and a healthy cluster that is uncordoned is back in service. */
  private record(name: string, placement: string | undefined, entries: LedgerEntries): void {
    const spec = { placement, counter: 0, ...entriesOf({ ...entries, reservations: undefined, outages: undefined }) };
    this.fleet.ledgers.set(name, { ...typeOf(LEDGER), metadata: { name, ...REHEARSED }, spec });
  }
}
