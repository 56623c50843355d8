// What `kubectl describe` should show of an eviction, a drain, a member cluster and a pod budget.
import { CLUSTER_PHASES, isDrainFinished, PHASES } from '#api/codes';
import { typeOf } from '#api/kind';
import type { Blocker, ClusterDrain, ClusterProgress, DrainStatus } from '#api/kinds/drain';
import { referenceTo, type OwnerReference, type Stored } from '#api/object';
import { countOf } from '#api/words';
import { describeSilence } from '#fleet/doctor-fleet';
import type { Fleet } from '#fleet/fleet';
import { MEMBER } from '#fleet/kinds';
import type { MemberFacts } from '#fleet/member';
import type { PodReview } from '../view/deeds.js';
import type { Eviction } from '../view/view.js';

export interface Notice {
  readonly regarding: OwnerReference;
  /** The same news of one object always has the same key, on any hub. */
  readonly key: string;
  /** `kubectl describe` lists an object's Events by name, and this orders the names. */
  readonly rank: number;
  readonly warns: boolean;
  readonly action: 'Evict' | 'Drain' | 'Cordon' | 'Observe';
  readonly reason: string;
  readonly note: string;
}

const RANKS_PER_CLUSTER = 2 * CLUSTER_PHASES.length;

export function noticesOfEviction(eviction: Eviction): Notice[] {
  if (!eviction.status) return [];
  const { phase, code, message, trouble, warnings = [] } = eviction.status;
  const about = { regarding: referenceTo(eviction), rank: PHASES.indexOf(phase), action: 'Evict' } as const;
  if (trouble) return [{ ...about, key: 'WriteRefused', warns: true, reason: 'WriteRefused', note: trouble }];
  const warns = ['Blocked', 'Invalid'].includes(phase) || ['Forced', 'ViewStale'].includes(code) || warnings.length > 0;
  const note = [`${code}: ${message}`, ...warnings.filter((warning) => !message.includes(warning))].join('. ');
  return [{ ...about, key: `${phase} ${code}`, warns, reason: phase, note }];
}

/** What is new since `before`. A cluster's steps are told on its MemberCluster too. */
export function noticesOfDrain(drain: Stored<ClusterDrain>, before: DrainStatus | undefined, fleet: Fleet): Notice[] {
  const { metadata, spec, status } = drain;
  if (!status) return [];
  const { phase, message = '', clusters = [], blockers = [] } = status;
  const about = { regarding: referenceTo(drain), action: spec.cordonOnly ? 'Cordon' : 'Drain' } as const;
  const rankOf = (cluster: string): number => {
    const index = clusters.findIndex(({ name }) => name === cluster);
    return 1 + index * RANKS_PER_CLUSTER + 2 * CLUSTER_PHASES.indexOf(clusters[index]?.phase ?? 'Pending');
  };

  const moved = clusters.filter((cluster, index) => cluster.phase !== before?.clusters?.[index]?.phase);
  const steps = moved.flatMap((cluster): Notice[] => {
    const note = stepOf(cluster, blockers);
    if (note === undefined) return [];
    const step = { ...about, warns: cluster.phase === 'Failed', reason: `Cluster${cluster.phase}` };
    const key = `${metadata.uid} ${cluster.name} ${cluster.phase}`;
    const member = fleet.members.get(cluster.name);
    const onMember = member && {
      ...step,
      regarding: { ...typeOf(MEMBER), name: member.name, uid: member.uid },
      key,
      rank: CLUSTER_PHASES.indexOf(cluster.phase),
      note: `drain ${metadata.name}: ${note}`,
    };
    return [{ ...step, key, rank: rankOf(cluster.name), note }, ...(onMember ? [onMember] : [])];
  });

  // Hundreds of placements may wait for the same cause, so the first speaks for them.
  const causeOf = ({ cluster, code }: Blocker): string => `${cluster} ${code}`;
  const told = new Set(before?.blockers?.map(causeOf));
  const holdups = blockers.flatMap((blocker): Notice[] => {
    const key = causeOf(blocker);
    if (told.has(key)) return [];
    told.add(key);
    const note = `${blocker.cluster}: ${blocker.message}`;
    return [{ ...about, key, rank: rankOf(blocker.cluster) + 1, warns: true, reason: blocker.code, note }];
  });

  if (phase === before?.phase || phase === 'Pending') return [...steps, ...holdups];
  const ended = isDrainFinished(drain);
  const whole = {
    ...about,
    // Each pause is another generation.
    key: `${metadata.generation} ${phase}`,
    rank: ended ? 1 + clusters.length * RANKS_PER_CLUSTER : 0,
    warns: phase === 'Failed' || status.shortfalls !== undefined,
    reason: phase,
    note: message,
  };
  return ended ? [...steps, ...holdups, whole] : [whole, ...steps, ...holdups];
}

function stepOf(cluster: ClusterProgress, blockers: readonly Blocker[]): string | undefined {
  const { name, phase, evicted, terminating = 0, total, waiting } = cluster;
  const lost = `${name} lost ${evicted + terminating} of ${countOf(total, 'binding')}`;
  const causes = new Set(blockers.filter((blocker) => blocker.cluster === name).map(({ code }) => code));
  return {
    Pending: undefined,
    Cordoning: undefined,
    Cordoned: `${name} is cordoned`,
    Draining: `${name} is cordoned, and has ${countOf(waiting, 'binding')} to lose`,
    AwaitingUncordon: `${lost}, and keeps its turn until it is uncordoned and back in service`,
    Drained: lost,
    Failed: `${lost}, and failed: ${[...causes].join(', ')}`,
    Skipped: `${name} was skipped`,
  }[phase];
}

/** Each silence is told once, since its last heartbeat names it. */
export function noticesOfSilence(member: MemberFacts, fleet: Fleet): Notice[] {
  const { name, uid, heartbeatMs } = member;
  const [regarding, key] = [{ ...typeOf(MEMBER), name, uid }, `silent ${heartbeatMs ?? 0}`];
  return [
    {
      regarding,
      key,
      rank: 0,
      warns: true,
      action: 'Observe',
      reason: 'MemberSilent',
      note: describeSilence(fleet, member),
    },
  ];
}

/** `kubectl drain` asks again every five seconds, and each answer is told once for a pod. */
export function noticesOfPod({ cluster, namespace, name, uid, budget, verdict }: PodReview): Notice[] {
  if (!budget) return [];
  const { code, message } = verdict.explanation;
  const reason = verdict.allowed ? 'Admitted' : 'Blocked';
  return [
    {
      regarding: referenceTo(budget),
      key: `${cluster} ${uid ?? name} ${reason} ${code}`,
      rank: 0,
      warns: !verdict.allowed,
      action: 'Evict',
      reason,
      note: `${code}: pod ${namespace}/${name} in ${cluster}: ${message}`,
    },
  ];
}
