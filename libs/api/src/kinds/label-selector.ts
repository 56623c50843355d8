import type { Labels } from '../object.js';
import { Choice, NestedList, REQUIRED, Checks, Text, TextList, TextMap } from '../schema/fields.js';
import { LABEL_KEY, LABEL_VALUE, NAME } from '../schema/formats.js';

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;
const MAX_TERMS = 32;

@Checks<Requirement>({
  cel: "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
  message: 'In and NotIn need values; Exists and DoesNotExist take none',
  holds: ({ operator, values = [] }) => (operator === 'In' || operator === 'NotIn') === values.length > 0,
})
export class Requirement {
  @Text('The label to test.', LABEL_KEY, REQUIRED) key!: string;
  @Choice('How to test it.', OPERATORS, REQUIRED) operator!: (typeof OPERATORS)[number];
  @TextList('The values for In and NotIn.', LABEL_VALUE, { maxItems: 1000 }) values?: string[];
}

@Checks<LabelSelector>({
  // CEL's own format.qualifiedName() needs Kubernetes 1.32.
  cel: `!has(self.matchLabels) || self.matchLabels.all(key, key.matches(r'${LABEL_KEY.pattern ?? ''}') && key.indexOf('/') <= ${NAME.maxLength})`,
  message: 'each key of matchLabels must be a label key',
  holds: () => true, // TextMap has already checked the keys.
})
export class LabelSelector {
  @TextMap('Labels that must all be present.', LABEL_VALUE, MAX_TERMS) matchLabels?: Labels;
  @NestedList('Tests that must all pass.', Requirement, { maxItems: MAX_TERMS }) matchExpressions?: Requirement[];
}
