import type { HistoryEntry } from '#api/history';
import { POD_BUDGET } from '#api/kind';
import { asJson, timestamp } from '#api/object';
import type { PodDecision } from './decision/admit.js';

/** `kubectl drain` retries every five seconds, so equal answers within this period share one id, and so one entry. */
const PERIOD_MS = 10 * 60_000;
/** The database indexes ids, and the caller chooses the name of a pod that has no UID, so its length is limited. */
const MAX_NAME_LENGTH = 40;
const MAX_KEY_LENGTH = 120;

export function entryOfPodDecision(
  pod: { cluster: string; namespace: string; name: string; uid?: string; requestedBy?: string },
  budgetName: string,
  { allowed, explanation: { code, message, budgets, warnings = [] } }: PodDecision,
  nowMs: number,
): HistoryEntry {
  const { cluster, namespace, name, uid, requestedBy } = pod;
  const event = allowed ? 'Admitted' : 'Blocked';
  const key = `${cluster} ${namespace} ${name.slice(-MAX_NAME_LENGTH)}`.slice(-MAX_KEY_LENGTH);
  return asJson({
    id: `${uid ?? key} ${event} ${code} ${Math.floor(nowMs / PERIOD_MS)}`,
    at: timestamp(nowMs),
    kind: POD_BUDGET.kind,
    name: budgetName,
    event,
    code,
    message: [`pod ${namespace}/${name}: ${message}`, ...warnings].join('. '),
    cluster,
    requestedBy,
    budgets,
  });
}
