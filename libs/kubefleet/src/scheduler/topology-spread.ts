// Topology spread constraints. Skew is the gap between the domains that hold the most and the fewest copies. Every
// member with the label makes its domain count, even one that is cordoned, dead or ruled out by affinity.
import type { SpreadConstraint } from '../schemas.js';
import type { Domains, MemberIndex } from './member-index.js';

/** What going past maxSkew costs under ScheduleAnyway. */
const PENALTY = 1000;
/** The score of a cluster that a DoNotSchedule constraint rules out. */
export const FORBIDDEN = -Infinity;

/** Scores each member as the place for the next copy. Members are given by their position in the index. */
export class Spread {
  /** No member scores more, so a search can stop at the first that scores this. */
  readonly highestPossible: number;
  private readonly constraints: readonly (Domains & { topologyKey: string; scores: readonly number[] })[];

  constructor(index: MemberIndex, constraints: readonly SpreadConstraint[], holders: ReadonlySet<string>) {
    this.constraints = constraints.map((constraint) => {
      const domains = index.domainsOf(constraint.topologyKey);
      const copies = new Array<number>(domains.count).fill(0);
      for (const name of holders) {
        const domain = domains.byPosition[index.positionOf(name)];
        if (domain !== undefined) copies[domain] = (copies[domain] ?? 0) + 1;
      }
      return { ...domains, topologyKey: constraint.topologyKey, scores: scoresOf(copies, constraint) };
    });
    this.highestPossible = this.constraints.reduce(
      (total, { scores, coverEveryMember }) => total + Math.max(coverEveryMember ? FORBIDDEN : 0, ...scores),
      0,
    );
  }

  /** A cluster without the label is outside that constraint: it is never ruled out by it, and scores 0. */
  scoreAt(position: number): number {
    let total = 0;
    for (const { byPosition, scores } of this.constraints) {
      const domain = byPosition[position];
      if (domain !== undefined) total += scores[domain] ?? 0;
    }
    return total;
  }

  /** The topology key of the first constraint that rules the cluster out. */
  forbiddingKeyAt(position: number): string | undefined {
    return this.constraints.find(({ byPosition, scores }) => scores[byPosition[position] ?? -1] === FORBIDDEN)
      ?.topologyKey;
  }
}

/** Each domain scores 1 if a copy there would narrow the skew, and -1 if it would widen it. */
function scoresOf(copies: readonly number[], { maxSkew = 1, whenUnsatisfiable }: SpreadConstraint): number[] {
  const [fewest, most] = [Math.min(...copies), Math.max(...copies)];
  const oneIsEmptiest = copies.indexOf(fewest) === copies.lastIndexOf(fewest);
  return copies.map((count) => {
    // The scheduler assumes that the skew widens even when the fleet has a single domain.
    const change = count === most ? 1 : count === fewest && oneIsEmptiest ? -1 : 0;
    if (most - fewest + change <= maxSkew) return -change;
    return whenUnsatisfiable === 'ScheduleAnyway' ? -PENALTY : FORBIDDEN;
  });
}
