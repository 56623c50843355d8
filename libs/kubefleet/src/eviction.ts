// Reads and answers KubeFleet's own eviction objects, for when unmoor serves them in place of KubeFleet's controller.
import type { Diagnosis } from '#api/assessment';
import type { Phase } from '#api/codes';
import { conditionsOf, type ConditionInput } from '#api/conditions';
import type { ClusterEviction } from '#api/kinds/eviction';
import { ownerOf, type Stored } from '#api/object';
import { listOf } from '#api/words';
import { isAnswered, KUBEFLEET_EVICTION, type KubeFleetEviction } from './kinds.js';

/** Starts each message that unmoor writes in one of KubeFleet's evictions, so that its answers can be told apart. */
const ANSWER_PREFIX = 'unmoor: ';

export function hasOurAnswer({ status }: KubeFleetEviction): boolean {
  return status?.conditions?.some(({ message }) => message?.startsWith(ANSWER_PREFIX)) ?? false;
}

export function readKubeFleetEviction({ spec }: KubeFleetEviction): { placementName: string; clusterName: string } {
  return { placementName: spec.placementName, clusterName: spec.clusterName };
}

function condition(type: 'Valid' | 'Executed', holds: boolean, message: string): ConditionInput {
  const reason = KUBEFLEET_EVICTION.kind + (holds ? type : type === 'Valid' ? 'Invalid' : 'NotExecuted');
  return { type, holds, reason, message: ANSWER_PREFIX + message };
}

/** The eviction with the conditions that KubeFleet's own controller would write for this outcome. */
export function withAnswer(
  eviction: Stored<KubeFleetEviction>,
  phase: Phase,
  message: string,
  nowMs: number,
): Stored<KubeFleetEviction> {
  const conditions =
    phase === 'Invalid'
      ? [condition('Valid', false, message)]
      : [
          condition('Valid', true, 'the placement has one binding there'),
          condition('Executed', phase === 'Evicted', message),
        ];
  return { ...eviction, status: { conditions: conditionsOf(conditions, eviction, nowMs) } };
}

/** Finds answers that another controller gave while unmoor was answering too. */
export function findOtherControllersAnswers(
  theirs: readonly Stored<KubeFleetEviction>[],
  ours: readonly Stored<ClusterEviction>[],
): Diagnosis[] {
  const hasOnlyOurAnswer = ({ status }: KubeFleetEviction): boolean =>
    status?.conditions?.every(({ message }) => message?.startsWith(ANSWER_PREFIX)) ?? false;
  const adopted = new Set(ours.flatMap((eviction) => ownerOf(eviction, KUBEFLEET_EVICTION)?.uid ?? []));
  const answered = theirs.filter(isAnswered);
  const createdMs = ({ metadata }: Stored): number => Date.parse(metadata.creationTimestamp);
  const sinceMs = answered
    .filter(hasOnlyOurAnswer)
    .reduce((ms, eviction) => Math.min(ms, createdMs(eviction)), Infinity);
  const names = answered
    .filter(
      (eviction) =>
        !hasOnlyOurAnswer(eviction) && (adopted.has(eviction.metadata.uid) || createdMs(eviction) >= sinceMs),
    )
    .map(({ metadata }) => metadata.name);
  const [name] = names;
  if (name === undefined) return [];
  const remedy = "run KubeFleet's hub agent with --enable-eviction-apis=false, then delete them";
  const message = `another controller, which knows nothing of unmoor's budgets, answered ${listOf(names)}; ${remedy}`;
  return [{ severity: 'warning', check: 'AnotherEvictionController', kind: KUBEFLEET_EVICTION.kind, name, message }];
}
