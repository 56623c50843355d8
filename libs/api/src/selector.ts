import { ApiError } from './errors.js';
import type { LabelSelector, Requirement } from './kinds/label-selector.js';
import { labelOf, type Labels } from './object.js';
import { clip } from './words.js';

export function selects(selector: LabelSelector, labels: Labels | undefined): boolean {
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labelOf(labels, key) === value) &&
    (selector.matchExpressions ?? []).every((requirement) => meets(requirement, labelOf(labels, requirement.key)))
  );
}

function meets({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
  }
}

const TERM = /^(!?)([\w./-]+)(?:\s*(==?|!=)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w.,\s-]*)\))?$/;

/** Reads kubectl's `-l` syntax. */
export function parseSelector(text: string): LabelSelector {
  const terms = text.trim() === '' ? [] : text.split(/,(?![^(]*\))/);
  return { matchExpressions: terms.map((term) => parseTerm(term.trim())) };
}

function parseTerm(term: string): Requirement {
  const [, not, key, sign, value = '', set, members = ''] = TERM.exec(term) ?? [];
  const comparesValues = sign !== undefined || set !== undefined;
  if (key === undefined || (not && comparesValues)) {
    const forms = 'key=value, key!=value, key in (a,b), key notin (a,b), key or !key';
    throw new ApiError('Invalid', `cannot read ${JSON.stringify(term)} in the label selector: write ${forms}`);
  }
  if (sign) return { key, operator: sign === '!=' ? 'NotIn' : 'In', values: [value] };
  if (set) return { key, operator: set === 'in' ? 'In' : 'NotIn', values: members.split(',').map((v) => v.trim()) };
  return { key, operator: not ? 'DoesNotExist' : 'Exists' };
}

/** Sorted, so that the order in which a selector was written makes no difference. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`);
  for (const { key, operator, values = [] } of matchExpressions) {
    if (operator === 'Exists' || operator === 'DoesNotExist') terms.push(operator === 'Exists' ? key : `!${key}`);
    else if (values.length === 1) terms.push(`${key}${operator === 'In' ? '=' : '!='}${values.join('')}`);
    else terms.push(`${key} ${operator.toLowerCase()} (${[...values].sort().join(',')})`);
  }
  return terms.sort().join(',');
}

/** The message for a selector that selects nothing. `what` is singular: "pod in namespace db". */
export function noneMatch(what: string, selector: LabelSelector): string {
  const labels = clip(formatSelector(selector), 200);
  return `no ${what} ${labels ? `has the labels ${labels}` : 'exists'}`;
}
