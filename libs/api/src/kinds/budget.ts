import { REFUSAL_CODES, type RefusalCode } from '../codes.js';
import type { Manifest } from '../object.js';
import { Checks, Choice, exactlyOne, Flag, Int, Nested, NestedList, REQUIRED, Text } from '../schema/fields.js';
import { NAME, NAMESPACE, PROSE } from '../schema/formats.js';
import type { CrossFieldCheck } from '../schema/shape.js';
import { BasicRules, NeedsARule, Partitions, SETTLE } from './budget-rules.js';
import { Condition } from './condition.js';
import { HealthGate, type ValueSource } from './health-gate.js';
import { LabelSelector } from './label-selector.js';

export const UNHEALTHY_POLICIES = ['AllowFailed', 'IfHealthyBudget', 'AlwaysAllow'] as const;

/** What a budget asks, whatever it selects. PodBudgetSpec has the same rules, described for pods. */
@NeedsARule
export class BudgetRules extends BasicRules {
  @Nested('Keep copies of each shard.', Partitions) partitions?: Partitions;
  @Nested('Ask the application before each eviction.', HealthGate) healthGate?: HealthGate;
  @Int('A copy counts only after being available this long. Default 0.', SETTLE)
  minReadySeconds?: number;
  @Choice('When a copy that is not available may go. Default AllowFailed.', UNHEALTHY_POLICIES)
  unhealthyEvictionPolicy?: (typeof UNHEALTHY_POLICIES)[number];
  @Choice('Warn records what it would refuse, and allows it. Default Enforce.', ['Enforce', 'Warn'])
  enforcement?: 'Enforce' | 'Warn';
  @Flag('Apply only to placements that no other enforced budget guards.') fallback?: boolean;
  @Flag('True starts a replacement before each eviction. False is for a singleton, and forbids an extra copy.')
  replaceFirst?: boolean;
}

@Checks<BudgetSpec>(exactlyOne('placementName', 'placementSelector'))
class BudgetSpec extends BudgetRules {
  @Text('The one placement to guard.', NAME) placementName?: string;
  @Text('With placementName, for a namespaced ResourcePlacement.', NAMESPACE) placementNamespace?: string;
  @Nested('Guard each placement with these labels, counting each on its own. {} selects all.', LabelSelector)
  placementSelector?: LabelSelector;
}

/** Applies one check to both places where a health gate reads a secret value: `authorization` and `ca`. */
function gateSources(
  message: string,
  cel: string,
  holds: (source: ValueSource) => boolean,
): CrossFieldCheck<{ healthGate?: HealthGate }> {
  const each = ['authorization', 'ca'].map((name) => {
    const path = `self.healthGate.http.${name}`;
    return `(!has(${path}) || ${cel.replaceAll('source', path)})`;
  });
  return {
    cel: `!has(self.healthGate) || (${each.join(' && ')})`,
    message,
    holds: ({ healthGate }) => [healthGate?.http.authorization, healthGate?.http.ca].every((s) => !s || holds(s)),
  };
}

export const SECRETS_NEED_NAMESPACES = gateSources(
  'healthGate: each secretRef needs a namespace',
  '!has(source.secretRef) || has(source.secretRef.__namespace__)',
  ({ secretRef }) => !secretRef || secretRef.namespace !== undefined,
);

@Checks<ClusterBudgetSpec>(
  {
    cel: '!has(self.placementNamespace) || has(self.placementName)',
    message: 'placementNamespace goes with placementName, not with placementSelector',
    holds: (spec) => spec.placementNamespace === undefined || spec.placementName !== undefined,
  },
  SECRETS_NEED_NAMESPACES,
)
export class ClusterBudgetSpec extends BudgetSpec {}

@Checks<NamespacedBudgetSpec>(
  {
    cel: '!has(self.placementNamespace)',
    message: 'leave placementNamespace out: a namespaced budget guards only its own namespace',
    holds: (spec) => spec.placementNamespace === undefined,
  },
  gateSources(
    'healthGate: a namespaced budget reads only Secrets of its own namespace, so give a secretRef with no namespace',
    '(has(source.secretRef) && !has(source.secretRef.__namespace__))',
    ({ secretRef }) => secretRef !== undefined && secretRef.namespace === undefined,
  ),
)
export class NamespacedBudgetSpec extends BudgetSpec {}

class BlockedPlacement {
  @Text('The placement, as name or namespace/name.', PROSE, REQUIRED) placement!: string;
  @Choice('What an eviction would be refused with.', REFUSAL_CODES, REQUIRED) code!: RefusalCode;
  @Text('Why, with the numbers.', PROSE, REQUIRED) message!: string;
}

export class BudgetStatus {
  @Int('The generation that this status describes.') observedGeneration?: number;
  @Int('How many placements the budget applies to.') placements?: number;
  @Text('The placement with the least room, whose numbers follow.') tightestPlacement?: string;
  @Int('The copies it should have.') expected?: number;
  @Int('The copies available.') available?: number;
  @Int('The copies that must stay available.') required?: number;
  @Int('How many available copies could go now.') disruptionsAllowed?: number;
  @NestedList('Up to 20 placements that allow nothing now.', BlockedPlacement) blocked?: BlockedPlacement[];
  @NestedList('Valid, SelectsPlacements, Satisfiable and DisruptionAllowed.', Condition) conditions?: Condition[];
  @Text('Changed by the hub to prove that its view of budgets is current.') barrier?: string;
}

export type DisruptionBudget = Manifest<BudgetSpec, BudgetStatus>;
