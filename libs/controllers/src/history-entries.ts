// What history says of each kind of object. An id comes from the object alone, so every hub derives the same one.
import type { HistoryEntry } from '#api/history';
import { POD_BUDGET } from '#api/kind';
import type { ClusterDrain } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import { keyOf, placementKeyOf, plain, timestamp, type Stored } from '#api/object';
import { signerOf } from '#fleet/cordon-signature';
import { keepsCordon } from '#fleet/drain/return-to-service';
import { KUBEFLEET_BUDGET, MEMBER } from '#fleet/kinds';
import type { PodVerdict } from '#fleet/pods/admit';

/** A drain that ended longer ago is only being met again, as at every start. */
const JUST_ENDED_MS = 5000;
/** `kubectl drain` asks again every five seconds, so history keeps one of the same answers in this time. */
const POD_PERIOD_MS = 10 * 60_000;
/** An id is indexed, and the name of a pod that was never read is the member's own text, so only its end is used. */
const POD_NAME_CHARACTERS = 40;
const POD_PLACE_CHARACTERS = 120;

function about({ kind, metadata: { name, namespace } }: Stored): Pick<HistoryEntry, 'kind' | 'name' | 'namespace'> {
  return { kind, name, namespace };
}

function requestOf(eviction: Stored<ClusterEviction>): Omit<HistoryEntry, 'id' | 'at' | 'event' | 'message'> {
  const { clusterName: cluster, requestedBy, reason } = eviction.spec;
  return { ...about(eviction), placement: placementKeyOf(eviction.spec), cluster, requestedBy, reason };
}

/** Undefined before the first decision, and while a grant is being carried out. */
export function entryOfEviction(eviction: Stored<ClusterEviction>): HistoryEntry | undefined {
  const { metadata, status } = eviction;
  if (!status || status.phase === 'Evicting') return undefined;
  const { phase, code, message, budgets, decidedAt: at = metadata.creationTimestamp } = status;
  return plain({
    id: `${metadata.uid} ${at} ${phase} ${code}`,
    at,
    ...requestOf(eviction),
    event: phase,
    code,
    message,
    budgets,
  });
}

/** For an eviction that was deleted before it finished. */
export function entryOfCancel(eviction: Stored<ClusterEviction>, nowMs: number): HistoryEntry {
  const { metadata, status } = eviction;
  const message =
    status?.phase === 'Evicting'
      ? `deleted after it was granted, so binding ${status.claim?.name ?? ''} may have been deleted too: ${status.message}`
      : `cancelled ${status ? `while waiting: ${status.message}` : 'before it was decided'}`;
  return plain({
    id: `${metadata.uid} cancelled`,
    at: timestamp(nowMs),
    ...requestOf(eviction),
    event: 'Cancelled',
    message,
  });
}

/** An edit that was not `watched` happened at an unknown time, so it is only Seen. */
export function entryOfBudget(budget: Stored, gone: boolean, watched: boolean, nowMs: number): HistoryEntry {
  const { uid, generation, creationTimestamp } = budget.metadata;
  const spec = budget.spec as { placementName?: string; placementNamespace?: string };
  const event = gone ? 'Deleted' : generation === 1 ? 'Created' : watched ? 'Changed' : 'Seen';
  const name = budget.kind === KUBEFLEET_BUDGET.kind ? budget.metadata.name : spec.placementName;
  const namespace = budget.metadata.namespace ?? spec.placementNamespace;
  return plain({
    id: `${uid} ${gone ? 'deleted' : generation}`,
    at: event === 'Created' ? creationTimestamp : timestamp(nowMs),
    ...about(budget),
    event,
    message: `budget ${keyOf(budget.metadata)} was ${event.toLowerCase()} at generation ${generation}`,
    placement: name && keyOf({ name, namespace }),
    spec,
  });
}

export function entryOfCordon(
  member: Stored,
  cordoned: boolean,
  drainNamed: (name: string) => ClusterDrain | undefined,
  nowMs: number,
): HistoryEntry {
  const { name, uid, generation } = member.metadata;
  const event = cordoned ? 'Cordoned' : 'Uncordoned';
  const { by, at = timestamp(nowMs) } = signerOf(member.metadata, cordoned) ?? {};
  const drain = cordoned && by ? drainNamed(by) : undefined;
  return plain({
    id: `${uid} ${generation} ${event}`,
    at,
    kind: MEMBER.kind,
    name,
    event,
    message: `${name} was ${event.toLowerCase()}${cordoned && by ? ` by ${drain?.spec.force ? 'forced ' : ''}drain ${by}` : ''}`,
    cluster: name,
    requestedBy: cordoned ? drain?.spec.requestedBy : by,
    reason: drain?.spec.reason,
  });
}

/** One for each cluster that has ended, and one for the drain as it stands. */
export function entriesOfDrain(drain: Stored<ClusterDrain>, gone: boolean, nowMs: number): HistoryEntry[] {
  const { metadata, spec, status } = drain;
  if (!status) return [];
  const finished = status.conditions?.find((each) => each.type === 'Finished' && each.status === 'True');
  // NaN for a drain that has not ended, which fails the comparison below.
  const endedMs = Date.parse(finished?.lastTransitionTime ?? '');
  const shared = {
    at: timestamp(nowMs - endedMs > JUST_ENDED_MS ? endedMs : nowMs),
    ...about(drain),
    requestedBy: spec.requestedBy,
    reason: spec.reason,
  };
  const ended = (status.clusters ?? []).filter(({ phase }) => ['Drained', 'Failed', 'Skipped'].includes(phase));
  const clusters = ended.map((progress): HistoryEntry => {
    const { name, phase, evicted, total } = progress;
    const blocker = status.blockers?.find(({ cluster }) => cluster === name);
    const held = keepsCordon(spec, progress) ? ', and keeps its earlier cordon' : ', and is back in service';
    const since = phase === 'Drained' && spec.holdUntilUncordoned ? held : '';
    const message = blocker?.message ?? `${name} lost ${evicted} of ${total} bindings${since}`;
    return {
      id: `${metadata.uid} ${name} ${phase}`,
      ...shared,
      event: phase,
      cluster: name,
      code: blocker?.code,
      message,
    };
  });
  const event = gone && !finished ? 'Cancelled' : status.phase;
  const whole = {
    id: `${metadata.uid} ${status.observedGeneration ?? 0} ${event}`,
    ...shared,
    event,
    message: status.message ?? '',
  };
  return [...clusters, whole].map(plain);
}

export function entryOfPodVerdict(
  pod: { cluster: string; namespace: string; name: string; uid?: string; requestedBy?: string },
  budgetName: string,
  { allowed, explanation: { code, message, budgets, warnings = [] } }: PodVerdict,
  nowMs: number,
): HistoryEntry {
  const { cluster, namespace, name, uid, requestedBy } = pod;
  const event = allowed ? 'Admitted' : 'Blocked';
  const place = `${cluster} ${namespace} ${name.slice(-POD_NAME_CHARACTERS)}`.slice(-POD_PLACE_CHARACTERS);
  return plain({
    id: `${uid ?? place} ${event} ${code} ${Math.floor(nowMs / POD_PERIOD_MS)}`,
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
