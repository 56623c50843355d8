import type { Diagnosis } from '#api/assessment';
import type { ClusterEviction } from '#api/kinds/eviction';
import { ownerOf, type Stored } from '#api/object';
import { listOf } from '#api/words';
import { KUBEFLEET_EVICTION, type KubeFleetEviction } from './kinds.js';

/** Starts each message that unmoor writes in one of KubeFleet's evictions, so that its answers can be told apart. */
export const OUR_ANSWER = 'unmoor: ';

export function isAnswered({ status }: KubeFleetEviction): boolean {
  return (status?.conditions ?? []).some(
    (each) => each.type === 'Executed' || (each.type === 'Valid' && each.status === 'False'),
  );
}

/** Finds answers that another controller gave while unmoor was answering too. */
export function findRivalAnswers(
  theirs: readonly Stored<KubeFleetEviction>[],
  ours: readonly Stored<ClusterEviction>[],
): Diagnosis[] {
  const byUs = ({ status }: KubeFleetEviction): boolean =>
    status?.conditions?.every(({ message }) => message?.startsWith(OUR_ANSWER)) ?? false;
  const takenUp = new Set(ours.flatMap((eviction) => ownerOf(eviction, KUBEFLEET_EVICTION)?.uid ?? []));
  const answered = theirs.filter(isAnswered);
  const createdMs = ({ metadata }: Stored): number => Date.parse(metadata.creationTimestamp);
  const sinceMs = answered.filter(byUs).reduce((ms, eviction) => Math.min(ms, createdMs(eviction)), Infinity);
  const names = answered
    .filter((eviction) => !byUs(eviction) && (takenUp.has(eviction.metadata.uid) || createdMs(eviction) >= sinceMs))
    .map(({ metadata }) => metadata.name);
  const [name] = names;
  if (name === undefined) return [];
  const cure = "run KubeFleet's hub agent with --enable-eviction-apis=false, then delete them";
  const message = `another controller, which knows nothing of unmoor's budgets, answered ${listOf(names)}; ${cure}`;
  return [{ severity: 'warning', check: 'AnotherEvictionController', kind: KUBEFLEET_EVICTION.kind, name, message }];
}
