// Every field of a placement's policy that unmoor knows. Each policy is compared with this as it is read, because a
// newer KubeFleet may add fields, and the embedded store may hold a policy from before its fields were validated.
import { isRecord } from '#api/object';
import { clip } from '#api/words';

interface PolicyProblems {
  /** The paths of fields that unmoor does not know. */
  readonly unknown: string[];
  /** The paths of fields that are missing, or whose values a real hub would not have accepted. */
  readonly malformed: string[];
}

type Check = (value: unknown, path: string, problems: PolicyProblems) => void;

function leaf(isValid: (value: unknown) => boolean): Check {
  return (value, path, { malformed }) => {
    if (!isValid(value)) malformed.push(path);
  };
}

function list(check: Check): Check {
  return (value, path, problems) => {
    if (!Array.isArray(value)) problems.malformed.push(path);
    else for (const [index, item] of value.entries()) check(item, `${path}[${index}]`, problems);
  };
}

function object(fields: Record<string, Check>, ...required: string[]): Check {
  const checks = new Map(Object.entries(fields));
  return (value, path, problems) => {
    if (!isRecord(value)) return void problems.malformed.push(path);
    for (const name of required) if (value[name] === undefined) problems.malformed.push(`${path}.${name}`);
    for (const [name, item] of Object.entries(value)) {
      if (item === undefined) continue;
      const check = checks.get(name);
      if (check) check(item, `${path}.${name}`, problems);
      else problems.unknown.push(`${path}.${clip(name, 80)}`);
    }
  };
}

const isText = (value: unknown): boolean => typeof value === 'string';
const oneOf = (...choices: unknown[]): Check => leaf((value) => choices.includes(value));
const [text, integer] = [leaf(isText), leaf(Number.isInteger)];
const quantity = leaf((value) => isText(value) || typeof value === 'number');

const term = object({
  labelSelector: object({
    matchLabels: leaf((value) => isRecord(value) && Object.values(value).every(isText)),
    matchExpressions: list(object({ key: text, operator: text, values: list(text) }, 'key', 'operator')),
  }),
  propertySelector: object({
    matchExpressions: list(object({ name: text, operator: text, values: list(quantity) }, 'name', 'operator')),
  }),
  propertySorter: object({ name: text, sortOrder: oneOf('Ascending', 'Descending') }, 'name', 'sortOrder'),
});

const policy = object({
  placementType: oneOf('PickAll', 'PickN', 'PickFixed'),
  numberOfClusters: integer,
  clusterNames: list(text),
  tolerations: list(object({ key: text, operator: oneOf('Equal', 'Exists'), value: text, effect: text })),
  affinity: object({
    clusterAffinity: object({
      requiredDuringSchedulingIgnoredDuringExecution: object({ clusterSelectorTerms: list(term) }),
      preferredDuringSchedulingIgnoredDuringExecution: list(
        object({ weight: integer, preference: term }, 'weight', 'preference'),
      ),
    }),
  }),
  topologySpreadConstraints: list(
    object(
      { topologyKey: text, maxSkew: integer, whenUnsatisfiable: oneOf('DoNotSchedule', 'ScheduleAnyway') },
      'topologyKey',
    ),
  ),
});

export function checkPolicyFields(value: unknown): PolicyProblems {
  const problems: PolicyProblems = { unknown: [], malformed: [] };
  policy(value, 'spec.policy', problems);
  return problems;
}
