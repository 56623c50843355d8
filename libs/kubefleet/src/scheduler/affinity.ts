// Required cluster affinity: a cluster must meet one of the terms, by its labels and by its properties.
import { clip } from '#api/words';
import type { MemberFacts } from '../member.js';
import type { ClusterSelectorTerm, PropertyRequirement } from '../schemas.js';
import { isFault, type Fault } from './fault.js';
import { labelMatcherOf } from './label-matcher.js';
import { readerOf } from './properties.js';
import { parseQuantity } from './quantity.js';

type Match = 'Met' | 'WrongLabels' | 'WrongProperties' | Fault;
type Test = (member: MemberFacts) => Match;

interface Affinity {
  readonly match: Test;
  /** False if `match` can never return a fault, in which case it need not be tried on every member. */
  readonly mayFault: boolean;
}

const COMPARISONS = new Map<string, (actual: bigint, wanted: bigint) => boolean>([
  ['Eq', (actual, wanted) => actual === wanted],
  ['Ne', (actual, wanted) => actual !== wanted],
  ['Gt', (actual, wanted) => actual > wanted],
  ['Ge', (actual, wanted) => actual >= wanted],
  ['Lt', (actual, wanted) => actual < wanted],
  ['Le', (actual, wanted) => actual <= wanted],
]);

const ANY_CLUSTER: Affinity = { match: () => 'Met', mayFault: false };
const compiled = new WeakMap<readonly ClusterSelectorTerm[], Affinity>();

export function affinityOf(terms: readonly ClusterSelectorTerm[] | undefined): Affinity {
  if (!terms?.length) return ANY_CLUSTER;
  let affinity = compiled.get(terms);
  if (!affinity) compiled.set(terms, (affinity = compile(terms)));
  return affinity;
}

/** Terms are tested in the scheduler's order, because an invalid one is an error only once a cluster reaches it. */
function compile(terms: readonly ClusterSelectorTerm[]): Affinity {
  const parts = terms.map(({ labelSelector, propertySelector }) => ({
    hasLabels: labelMatcherOf(labelSelector),
    tests: (propertySelector?.matchExpressions ?? []).map(propertyTestOf),
  }));
  const match: Test = (member) => {
    let closest: Match = 'WrongLabels';
    for (const { hasLabels, tests } of parts) {
      if (isFault(hasLabels)) return hasLabels;
      if (!hasLabels(member.labels)) continue;
      closest = firstUnmet(tests, member);
      if (closest !== 'WrongProperties') break;
    }
    return closest;
  };
  return { match, mayFault: parts.some(({ hasLabels, tests }) => isFault(hasLabels) || tests.length > 0) };
}

function firstUnmet(tests: readonly Test[], member: MemberFacts): Match {
  for (const test of tests) {
    const match = test(member);
    if (match !== 'Met') return match;
  }
  return 'Met';
}

function propertyTestOf(requirement: PropertyRequirement): Test {
  const [read, passes] = [readerOf(requirement.name), comparisonOf(requirement)];
  return (member) => {
    const actual = read(member);
    // A cluster that does not report the property fails every comparison, even Ne.
    if (actual === undefined) return 'WrongProperties';
    if (isFault(actual)) return actual;
    if (isFault(passes)) return passes;
    return passes(actual.nanos) ? 'Met' : 'WrongProperties';
  };
}

function comparisonOf({ name, operator, values = [] }: PropertyRequirement): ((nanos: bigint) => boolean) | Fault {
  const faulty = (problem: string): Fault => ({ fault: `the property selector on ${clip(name, 120)} ${problem}` });
  if (values.length !== 1) return faulty(`has ${values.length} values, not 1`);
  const text = String(values[0]);
  const [wanted, compare] = [parseQuantity(text), COMPARISONS.get(operator)];
  if (!wanted) return faulty(`has "${clip(text, 40)}", which is not a quantity`);
  if (!compare) return faulty(`has the operator "${clip(operator, 40)}", not one of Eq, Ne, Gt, Ge, Lt and Le`);
  return (nanos) => compare(nanos, wanted.nanos);
}
