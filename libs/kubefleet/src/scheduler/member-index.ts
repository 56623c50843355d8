// The members' order and topology domains, computed once and shared by every scheduling cycle.
import { labelOf } from '#api/object';
import { compareText } from '#api/words';
import type { SchedulerCache } from './scheduler-cache.js';

/** How one topology key divides the fleet. */
export interface Domains {
  readonly count: number;
  readonly coverEveryMember: boolean;
  /** Each member's domain as a number below `count`, in the order of `names`. Undefined if it lacks the label. */
  readonly byPosition: readonly (number | undefined)[];
}

export class MemberIndex {
  /** In reverse alphabetical order, because the scheduler breaks a tie in favour of the last name. */
  readonly names: readonly string[];
  /** Every position in `names`, in order. */
  readonly positions: readonly number[];
  private readonly byName: ReadonlyMap<string, number>;
  private readonly domains = new Map<string, Domains>();

  constructor(private readonly fleet: SchedulerCache) {
    this.names = [...fleet.members.values()].map(({ name }) => name).sort((a, b) => compareText(b, a));
    this.positions = [...this.names.keys()];
    this.byName = new Map(this.names.map((name, position) => [name, position]));
  }

  nameAt(position: number): string {
    return this.names[position] ?? '';
  }

  /** The member's place in `names`, or -1. */
  positionOf(name: string): number {
    return this.byName.get(name) ?? -1;
  }

  domainsOf(topologyKey: string): Domains {
    let domains = this.domains.get(topologyKey);
    if (domains) return domains;
    const numbers = new Map<string, number>();
    const byPosition = this.names.map((name) => {
      const value = labelOf(this.fleet.members.get(name)?.labels, topologyKey);
      if (value === undefined) return undefined;
      if (!numbers.has(value)) numbers.set(value, numbers.size);
      return numbers.get(value);
    });
    domains = { count: numbers.size, coverEveryMember: !byPosition.includes(undefined), byPosition };
    this.domains.set(topologyKey, domains);
    return domains;
  }
}

const indexes = new WeakMap<object, MemberIndex>();

/** The index is cached until a member is added, removed or relabelled, which is when `membersByZone` changes. */
export function memberIndexOf(fleet: SchedulerCache): MemberIndex {
  const grouping = fleet.membersByZone();
  let index = indexes.get(grouping);
  if (!index) indexes.set(grouping, (index = new MemberIndex(fleet)));
  return index;
}
