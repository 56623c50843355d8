import { GROUP, POD_BUDGET } from '#api/kind';
import type { FleetPodDisruptionBudget } from '#api/kinds/pod-budget';
import { labelOf, type Labels, type Stored } from '#api/object';
import { groupReaderOf, validatePodNamePattern } from '#api/pod-name-pattern';
import { formatSelector } from '#api/selector';
import type { Budget, Snapshot } from '#engine/model';
import type { PodFacts } from './pod.js';

export type PodBudget = Stored<FleetPodDisruptionBudget>;

export const POD_LEDGER_PREFIX = 'pods-';

/** The engine partitions by label, so what `podNameRegex` captures is passed to it under this label. */
const NAME_GROUP = `${GROUP}/pod-name-group`;

export function ledgerNameOf({ metadata }: PodBudget): string {
  return POD_LEDGER_PREFIX + metadata.uid;
}

/** Ledgers store this text. If it changes, they forget how many pods each member should have. */
export function scopeOf({ spec }: PodBudget): string {
  return `${spec.namespace} ${formatSelector(spec.selector)}`;
}

/** A pod budget in the engine's terms. */
interface PodRules {
  readonly budget: Budget;
  readonly topologyOf: (pod: PodFacts, clusterLabels: Labels | undefined) => Labels;
  readonly groupingOf: Snapshot['groupingOf'];
}

const rulesCache = new WeakMap<PodBudget, PodRules>();

export function rulesOf(object: PodBudget): PodRules {
  let rules = rulesCache.get(object);
  if (!rules) rulesCache.set(object, (rules = readRules(object)));
  return rules;
}

function readRules({ metadata: { name, generation }, spec }: PodBudget): PodRules {
  const { zones, partitions } = spec;
  const { topologyKey: partitionKey = NAME_GROUP, podNameRegex: pattern } = partitions ?? {};
  const byCluster = zones !== undefined && zones.source !== 'Pod';
  // The CRD cannot validate a regular expression's groups, so an invalid one can arrive through kubectl.
  const patternError = pattern === undefined ? undefined : validatePodNamePattern(pattern);
  const clash =
    byCluster && partitions?.topologyKey === zones.topologyKey
      ? 'zones and partitions need different topology keys'
      : undefined;
  const groupOf = pattern === undefined || patternError ? undefined : groupReaderOf(pattern);
  const error = patternError ?? clash;
  const rules = { ...spec, partitions: partitions && { ...partitions, topologyKey: partitionKey } };
  return {
    budget: { kind: POD_BUDGET.kind, name, generation, rules, configError: error && `cannot be read: ${error}` },
    topologyOf: (pod, clusterLabels) => {
      const zone = zones && labelOf(byCluster ? clusterLabels : pod.labels, zones.topologyKey);
      const partition = partitions && (groupOf ? asLabelValue(groupOf(pod.name)) : labelOf(pod.labels, partitionKey));
      return {
        ...(zones && zone !== undefined && { [zones.topologyKey]: zone }),
        ...(partition !== undefined && { [partitionKey]: partition }),
      };
    },
    groupingOf: (key) => {
      if (key === NAME_GROUP)
        return { by: `a name that matches ${pattern ?? ''}`, fix: 'mend podNameRegex or the selector' };
      if (!byCluster || key !== zones.topologyKey) return undefined;
      return { by: `the cluster label ${key}`, fix: 'label the MemberCluster, or set zones.source to Pod' };
    },
  };
}

/** The ledger stores a partition as a label value. If that merges two partitions, the budget only becomes stricter. */
function asLabelValue(group: string | undefined): string | undefined {
  return group?.slice(-63).replace(/^[-.]+|[-.]+$/g, '');
}
