// The last stage for a cluster in a rolling upgrade: from drained until it is back in service.
import { clustersRunningCommand, commandSuccessFor, commandAnnotationOf, retryStemOf } from '#api/drain-annotations';
import type { ClusterProgress, DrainSpec } from '#api/kinds/drain';
import { timestamp } from '#api/object';
import { clip, listOf } from '#api/words';
import { formatTime } from '#engine/rules/rule';
import type { MemberFacts } from '#kubefleet/member';
import { isCordoned } from '#kubefleet/taints';
import { awaitedOf, outageOf } from '../outages.js';
import { timeoutSecondsOf, type ClusterStep, type DrainContext } from './drain-context.js';

/** If someone other than this drain, or an earlier try at it, cordoned the cluster: who and why, as a phrase. */
export function earlierCordonOf({ fleet, drain, spec }: DrainContext, cluster: string): string | undefined {
  const member = fleet.members.get(cluster);
  if (spec.cordonOnly || !isCordoned(member)) return undefined;
  if (!member?.cordonOrigin) return 'by other means, for a reason that unmoor does not know';
  const { drain: by, at, reason } = member.cordonOrigin;
  if (retryStemOf(by) === retryStemOf(drain.metadata.name)) return undefined;
  return `by drain ${clip(by, 253)} at ${formatTime(Date.parse(at))}${reason ? `, with the reason ${JSON.stringify(clip(reason, 200))}` : ', with no reason on record'}`;
}

export function keepsCordon({ keep }: DrainSpec, { earlierCordon }: ClusterProgress): boolean {
  return keep?.cordons === true && earlierCordon !== undefined;
}

/** What the uncordoned member still lacks, as phrases that follow "it waits for". Empty once it is back in service. */
function awaitedBy({ fleet, drain, nowMs }: DrainContext, member: MemberFacts): string[] {
  if (clustersRunningCommand(drain).includes(member.name)) return ['its command to end'];
  const outage = outageOf(fleet, member.name);
  if (!outage)
    return fleet.healthOf(member.name, nowMs) === 'Healthy' ? [] : ['its agent to report that it is healthy'];
  const awaited = awaitedOf(fleet, member, outage, nowMs);
  return awaited.length > 0 ? awaited : ['the member ledger to record that it is back'];
}

/** Advances a cluster that is in the phase AwaitingUncordon. */
export function awaitReturn(context: DrainContext, before: ClusterProgress): ClusterStep {
  const { fleet, drain, spec, nowMs } = context;
  const { name: cluster } = before;
  const member = fleet.members.get(cluster);
  const progress = { ...before, uncordonedAt: undefined, awaiting: undefined };
  const done: ClusterStep = { progress: { ...progress, phase: 'Drained' }, blockers: [] };
  if (!member || !spec.holdUntilUncordoned) return done;
  if (isCordoned(member)) {
    const awaitsCommand =
      commandAnnotationOf(drain, 'expected') !== undefined && commandSuccessFor(drain, cluster) === undefined;
    return keepsCordon(spec, before) && !awaitsCommand ? done : { progress, blockers: [] };
  }

  const awaited = awaitedBy(context, member);
  if (awaited.length === 0) return done;
  const isResumed = drain.status?.pausedAt !== undefined && !spec.paused;
  const uncordonedAt = isResumed ? timestamp(nowMs) : (before.uncordonedAt ?? timestamp(nowMs));
  const waiting = { ...progress, uncordonedAt, awaiting: listOf(awaited) };
  const timeoutSeconds = timeoutSecondsOf(spec);
  if (nowMs < Date.parse(uncordonedAt) + timeoutSeconds * 1000) return { progress: waiting, blockers: [] };
  const message = `${cluster} is not back in service ${timeoutSeconds}s after its uncordon, so the drain is paused; it waits for ${waiting.awaiting}`;
  return { progress: waiting, blockers: [{ cluster, code: 'TimedOut', message }], overdue: true };
}
