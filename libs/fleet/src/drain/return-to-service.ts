// The last part of a cluster's turn in a rolling upgrade: from drained until it is back in service.
import { clustersRunningCommand, commandSuccessFor, noteOn, retryStemOf } from '#api/drain-notes';
import type { ClusterProgress, DrainSpec } from '#api/kinds/drain';
import { timestamp } from '#api/object';
import { clip, listOf } from '#api/words';
import { timeOf } from '#engine/rules/rule';
import type { MemberFacts } from '../member.js';
import { awaitedOf, outageOf } from '../outages.js';
import { isCordoned } from '../taints.js';
import { timeoutSecondsOf, type ClusterStanding, type Situation } from './situation.js';

/** Completes "it was cordoned …", if something other than this drain, or an earlier try at it, has cordoned the cluster. */
export function earlierCordonOf({ fleet, drain, spec }: Situation, cluster: string): string | undefined {
  const member = fleet.members.get(cluster);
  if (spec.cordonOnly || !isCordoned(member)) return undefined;
  if (!member?.cordonOrigin) return 'by other means, for a reason that unmoor does not know';
  const { drain: by, at, reason } = member.cordonOrigin;
  if (retryStemOf(by) === retryStemOf(drain.metadata.name)) return undefined;
  return `by drain ${clip(by, 253)} at ${timeOf(Date.parse(at))}${reason ? `, with the reason ${JSON.stringify(clip(reason, 200))}` : ', with no reason on record'}`;
}

export function keepsCordon({ keep }: DrainSpec, { earlierCordon }: ClusterProgress): boolean {
  return keep?.cordons === true && earlierCordon !== undefined;
}

/** Each completes "it waits for …". Empty once the uncordoned member is back in service. */
function awaitedBy({ fleet, drain, nowMs }: Situation, member: MemberFacts): string[] {
  if (clustersRunningCommand(drain).includes(member.name)) return ['its command to end'];
  const outage = outageOf(fleet, member.name);
  if (!outage)
    return fleet.healthOf(member.name, nowMs) === 'Healthy' ? [] : ['its agent to report that it is healthy'];
  const awaited = awaitedOf(fleet, member, outage, nowMs);
  return awaited.length > 0 ? awaited : ['the member ledger to record that it is back'];
}

/** For a cluster in AwaitingUncordon. */
export function awaitReturn(situation: Situation, before: ClusterProgress): ClusterStanding {
  const { fleet, drain, spec, nowMs } = situation;
  const { name: cluster } = before;
  const member = fleet.members.get(cluster);
  const progress = { ...before, uncordonedAt: undefined, awaiting: undefined };
  const done: ClusterStanding = { progress: { ...progress, phase: 'Drained' }, blockers: [] };
  if (!member || !spec.holdUntilUncordoned) return done;
  if (isCordoned(member)) {
    const awaitsCommand = noteOn(drain, 'expected') !== undefined && commandSuccessFor(drain, cluster) === undefined;
    return keepsCordon(spec, before) && !awaitsCommand ? done : { progress, blockers: [] };
  }

  const awaited = awaitedBy(situation, member);
  if (awaited.length === 0) return done;
  const isResumed = drain.status?.pausedAt !== undefined && !spec.paused;
  const uncordonedAt = (isResumed ? undefined : before.uncordonedAt) ?? timestamp(nowMs);
  const waiting = { ...progress, uncordonedAt, awaiting: listOf(awaited) };
  const timeoutSeconds = timeoutSecondsOf(spec);
  if (nowMs < Date.parse(uncordonedAt) + timeoutSeconds * 1000) return { progress: waiting, blockers: [] };
  const message = `${cluster} is not back in service ${timeoutSeconds}s after its uncordon, so the drain is paused; it waits for ${waiting.awaiting}`;
  return { progress: waiting, blockers: [{ cluster, code: 'TimedOut', message }], overdue: true };
}
