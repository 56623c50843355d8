import type { LabelSelector, Requirement } from '#api/kinds/label-selector';
import type { Labels } from '#api/object';
import { LABEL_KEY, LABEL_VALUE, matcherOf } from '#api/schema/formats';
import { selects } from '#api/selector';
import { clip } from '#api/words';
import type { Fault } from './fault.js';

const [isKey, isValue] = [matcherOf(LABEL_KEY), matcherOf(LABEL_VALUE)];
const TAKES_VALUES = new Map([
  ['In', true],
  ['NotIn', true],
  ['Exists', false],
  ['DoesNotExist', false],
]);

/** KubeFleet's CRDs accept selectors that Kubernetes cannot parse. For those, this returns a fault. */
export function labelMatcherOf(selector: LabelSelector = {}): ((labels: Labels) => boolean) | Fault {
  const asRequirement = ([key, value]: [string, string]): Requirement => ({ key, operator: 'In', values: [value] });
  const fromLabels = Object.entries(selector.matchLabels ?? {}).map(asRequirement);
  const matchExpressions = [...fromLabels, ...(selector.matchExpressions ?? [])];
  for (const requirement of matchExpressions) {
    const problem = problemOf(requirement);
    if (problem) return { fault: `the label selector on "${clip(requirement.key, 120)}" ${problem}` };
  }
  const asExpressions = { matchExpressions };
  return (labels) => selects(asExpressions, labels);
}

function problemOf({ key, operator, values = [] }: Requirement): string | undefined {
  const takesValues = TAKES_VALUES.get(operator);
  if (takesValues === undefined) return `has the unknown operator "${clip(operator, 40)}"`;
  if (takesValues !== values.length > 0) return `has ${operator} ${takesValues ? 'without' : 'with'} values`;
  if (!isKey(key)) return 'does not name a valid label';
  const invalid = values.find((value) => !isValue(value));
  return invalid === undefined ? undefined : `has "${clip(invalid, 80)}", which is not a label value`;
}
