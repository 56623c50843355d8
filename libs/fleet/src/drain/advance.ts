// One step of a drain, as a pure function of the fleet.
import { isDrainFinished, isOver, type ClusterPhase, type DrainPhase } from '#api/codes';
import { conditionsOf, type Finding } from '#api/conditions';
import { commandSuccessFor, noteOn } from '#api/drain-notes';
import type { ClusterDrain, ClusterProgress, DrainStatus } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import { placementKeyOf, timestamp, type Stored } from '#api/object';
import { countOf, listOf } from '#api/words';
import type { Fleet } from '../fleet.js';
import { shortfallsOf } from '../shortfalls.js';
import { isCordoned } from '../taints.js';
import { clusterStandingOf } from './progress.js';
import { awaitReturn, earlierCordonOf, keepsCordon } from './return-to-service.js';
import { timeoutSecondsOf, type ClusterStanding, type Observations, type Situation } from './situation.js';
import type { Resident } from './stance.js';
import { targetsOf } from './targets.js';
import { giveTurns } from './turns.js';

const MAX_BLOCKERS = 200;
const MAX_SHORTFALLS = 200;
/** However short its timeout, a drain is given this long to be picked up. */
const LEAST_PICKUP_SECONDS = 60;

export interface Step {
  readonly status: DrainStatus;
  /** The bindings that should have an eviction now. Every other eviction of the drain is to be cancelled. */
  readonly evictable: readonly Resident[];
  /** The clusters whose Works the next step needs. */
  readonly needWorks: readonly string[];
  /** `spec.paused` is to be set. */
  readonly pause: boolean;
}

/** `evictions` are the drain's own. */
export function advance(
  fleet: Fleet,
  drain: Stored<ClusterDrain>,
  evictions: readonly ClusterEviction[],
  nowMs: number,
  observed?: Observations,
): Step {
  const { spec, status } = drain;
  const situation = { fleet, drain, spec, nowMs, observed };
  const names = status?.clusters?.map(({ name }) => name) ?? targetsOf(fleet, spec);
  const failed = (why: Omit<DrainStatus, 'phase'>): Step => ({
    status: conclude(drain, { phase: 'Failed', ...why }, nowMs),
    evictable: [],
    needWorks: [],
    pause: false,
  });
  if ('fault' in names) return failed({ message: names.fault });
  const late = whyTooLate(situation);
  if (late !== undefined) {
    const clusters = names.map((name): ClusterProgress => ({ ...untouched(name), phase: 'Skipped' }));
    return failed({
      message: late,
      clusters,
      blockers: [{ cluster: names[0] ?? '', code: 'TimedOut', message: late }],
    });
  }

  const byCluster = new Map(names.map((name): [string, ClusterEviction[]] => [name, []]));
  for (const eviction of evictions) byCluster.get(eviction.spec.clusterName)?.push(eviction);
  const pauseSeconds =
    status?.pausedAt && !spec.paused ? Math.max(0, Math.ceil((nowMs - Date.parse(status.pausedAt)) / 1000)) : 0;

  const looked = (status?.clusters ?? names.map(untouched)).map((stored): ClusterStanding => {
    const paused = pauseSeconds > 0 && stored.phase === 'Draining';
    const progress = paused ? { ...stored, pausedSeconds: (stored.pausedSeconds ?? 0) + pauseSeconds } : stored;
    const blockers =
      status?.blockers?.filter(({ cluster }) => progress.phase === 'Failed' && cluster === progress.name) ?? [];
    return lookAt(situation, progress, byCluster.get(progress.name) ?? []) ?? { progress, blockers };
  });
  // A cluster that has just got its turn starts in the same step.
  const standings = giveTurns(situation, looked).map((standing, index) =>
    standing.progress.phase === 'Draining' && standing !== looked[index]
      ? clusterStandingOf(situation, standing.progress, [])
      : standing,
  );

  const clusters = standings.map(({ progress }) => progress);
  const share = Math.ceil(MAX_BLOCKERS / Math.max(1, standings.filter(({ blockers }) => blockers.length > 0).length));
  const blockers = standings.flatMap((standing) => standing.blockers.slice(0, share)).slice(0, MAX_BLOCKERS);
  const phase = phaseOf(drain, clusters);
  const shortfalls = isDrainFinished({ status: { phase } })
    ? shortfallsOf(
        fleet,
        evictions.filter((each) => each.status?.phase === 'Evicted').map((each) => placementKeyOf(each.spec)),
        nowMs,
      )
    : [];
  const next: DrainStatus = {
    phase,
    message: summaryOf(drain, clusters, shortfalls.length),
    shortfalls: shortfalls.length > 0 ? shortfalls.slice(0, MAX_SHORTFALLS) : undefined,
    clusters,
    blockers: blockers.length > 0 ? blockers : undefined,
    pausedAt: spec.paused ? (status?.pausedAt ?? timestamp(nowMs)) : undefined,
  };
  return {
    status: conclude(drain, next, nowMs),
    evictable: spec.paused ? [] : standings.flatMap(({ evictable = [] }) => evictable),
    needWorks: standings.filter(({ needsWorks }) => needsWorks).map(({ progress }) => progress.name),
    pause: !spec.paused && standings.some(({ overdue }) => overdue),
  };
}

/** A drain that no hub saw until after its timeout must not start when nobody expects it any more. */
function whyTooLate({ drain, spec, nowMs, observed }: Situation): string | undefined {
  if (!observed || drain.status || spec.paused) return undefined;
  const { creationTimestamp } = drain.metadata;
  const timeoutSeconds = timeoutSecondsOf(spec);
  if (nowMs - Date.parse(creationTimestamp) <= Math.max(timeoutSeconds, LEAST_PICKUP_SECONDS) * 1000) return undefined;
  return `it was filed at ${creationTimestamp}, and no hub saw it within its timeout of ${timeoutSeconds}s, so nothing was done; drain again to go on`;
}

export function untouched(name: string): ClusterProgress {
  return { name, phase: 'Pending', total: 0, evicted: 0, waiting: 0, pinned: 0, kept: 0 };
}

/** Undefined where nothing about the cluster is to be looked at. */
function lookAt(
  situation: Situation,
  progress: ClusterProgress,
  evictions: readonly ClusterEviction[],
): ClusterStanding | undefined {
  const { fleet, spec, nowMs } = situation;
  const member = fleet.members.get(progress.name);
  if (progress.phase === 'Pending')
    return { progress: { ...progress, earlierCordon: earlierCordonOf(situation, progress.name) }, blockers: [] };
  if (progress.phase === 'Draining') return clusterStandingOf(situation, progress, evictions);

  const awaiting = progress.phase === 'AwaitingUncordon';
  const stillOurs = progress.phase === 'Drained' && !spec.holdUntilUncordoned && progress.cordonedAt !== undefined;
  // A later cordon is someone else's.
  if (stillOurs && !isCordoned(member)) return { progress: { ...progress, cordonedAt: undefined }, blockers: [] };
  if (isCordoned(member) && (awaiting || stillOurs)) {
    // A scheduler that had not yet seen the cordon may still land a binding there.
    const again = clusterStandingOf(
      situation,
      { ...progress, cordonedAt: timestamp(nowMs), pausedSeconds: undefined },
      evictions,
    );
    if (again.progress.waiting > 0) return again;
  }
  return awaiting ? awaitReturn(situation, progress) : undefined;
}

function phaseOf({ spec }: ClusterDrain, clusters: readonly ClusterProgress[]): DrainPhase {
  const some = (...phases: ClusterPhase[]): boolean => clusters.some(({ phase }) => phases.includes(phase));
  if (clusters.every(({ phase }) => isOver(phase)))
    return some('Failed') ? 'Failed' : spec.cordonOnly ? 'Cordoned' : 'Drained';
  if (spec.paused) return 'Paused';
  if (some('AwaitingUncordon') && !some('Cordoning', 'Draining')) return 'AwaitingUncordon';
  return clusters.every(({ phase }) => phase === 'Pending') ? 'Pending' : 'Draining';
}

function summaryOf(drain: ClusterDrain, clusters: readonly ClusterProgress[], short: number): string {
  const { spec } = drain;
  const named = (...phases: ClusterPhase[]): string[] =>
    clusters.filter(({ phase }) => phases.includes(phase)).map(({ name }) => name);
  const done = named('Drained', 'Cordoned', 'AwaitingUncordon').length;
  const parts = [`${done} of ${countOf(clusters.length, 'cluster')} ${spec.cordonOnly ? 'cordoned' : 'drained'}`];
  const terminating = clusters.reduce((sum, cluster) => sum + (cluster.terminating ?? 0), 0);
  const evicted = clusters.reduce((sum, cluster) => sum + cluster.evicted, terminating);
  const unconfirmed = terminating > 0 ? `, of which ${terminating} may still be running` : '';
  if (!spec.cordonOnly) parts.push(`${countOf(evicted, 'binding')} evicted${unconfirmed}`);
  const keptCordoned = clusters.filter(
    (each) => each.phase === 'Drained' && spec.holdUntilUncordoned && keepsCordon(spec, each),
  );
  // Someone who uncordons a cluster by hand ends its turn, and whoever reads the result must not take it as upgraded.
  const passedOver =
    noteOn(drain, 'expected') === undefined
      ? []
      : named('Drained').filter((name) => commandSuccessFor(drain, name) === undefined);
  const notes = {
    failed: named('Failed'),
    skipped: named('Skipped'),
    'not yet back in service': named('AwaitingUncordon'),
    'put back with no success of the command': passedOver,
    'kept cordoned': keptCordoned.map(({ name }) => name),
  };
  for (const [note, names] of Object.entries(notes)) if (names.length > 0) parts.push(`${listOf(names)} ${note}`);
  if (short > 0) parts.push(`${countOf(short, 'placement')} left short`);
  return parts.join('; ');
}

function conclude(drain: Stored<ClusterDrain>, status: DrainStatus, nowMs: number): DrainStatus {
  const { phase, message = '', clusters, blockers } = status;
  const findings: Finding[] = [
    clusters
      ? {
          type: 'Valid',
          holds: true,
          reason: 'ClustersFound',
          message: `it takes ${countOf(clusters.length, 'cluster')}`,
        }
      : { type: 'Valid', holds: false, reason: 'ClusterNotFound', message },
    { type: 'Drained', holds: phase === 'Drained', reason: blockers?.[0]?.code ?? phase, message },
    { type: 'Finished', holds: isDrainFinished({ status }), reason: phase, message },
  ];
  return { observedGeneration: drain.metadata.generation, ...status, conditions: conditionsOf(findings, drain, nowMs) };
}
