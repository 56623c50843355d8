// A cluster that a drain took out is not back in service just because its taint is gone. Until there is evidence that
// it works again, a record in the member ledger keeps it counted as out, whatever becomes of the drain.
import { isDrainFinished } from '#api/codes';
import { clustersRunningCommand } from '#api/drain-notes';
import type { ClusterDrain } from '#api/kinds/drain';
import type { LedgerEntries, Outage } from '#api/kinds/ledger';
import { refOf, timestamp } from '#api/object';
import { listOf } from '#api/words';
import type { Fleet } from './fleet.js';
import type { MemberFacts } from './member.js';
import { hasNamespaceFor } from './namespaces.js';
import type { PlacementFacts } from './placement.js';
import { suits } from './scheduler/filters.js';
import { isCordoned, tolerates } from './taints.js';

/** The one fleet-wide ledger. A placement's ledger is named by a UID, so the names cannot meet. */
export const MEMBER_LEDGER = 'member-clusters';

/** Keeps the ledger of a large fleet under etcd's limit on an object's size. Any more are waited for. */
const MAX_UNAVAILABLE = 20;

export function outageOf(fleet: Fleet, cluster: string): Outage | undefined {
  return fleet.ledgers.get(MEMBER_LEDGER)?.spec.outages?.find((outage) => outage.cluster === cluster);
}

/** Their copies come back to a cluster by themselves, which a PickN placement's do not. */
function returningPlacements(fleet: Fleet): PlacementFacts[] {
  return [...fleet.placements.by('policy', 'PickAll'), ...fleet.placements.by('policy', 'PickFixed')];
}

/** It lists the copies that are not to be waited for, since those are few and the others may be thousands. */
export function openOutage(fleet: Fleet, { name: cluster, generation }: MemberFacts, nowMs: number): Outage {
  const unavailable = fleet.bindings
    .by('cluster', cluster)
    .filter(({ leaving, servingSinceMs }) => !leaving && servingSinceMs === undefined)
    .flatMap(({ placement = '' }) => fleet.placements.get(placement) ?? [])
    .filter(({ policy }) => policy !== 'PickN')
    .map(({ key }) => key)
    .sort()
    .slice(0, MAX_UNAVAILABLE);
  // Placements created after `since` are not waited for. Their times are on the API server's clock, and ours may be slow.
  const sinceMs = returningPlacements(fleet).reduce((latestMs, { createdMs }) => Math.max(latestMs, createdMs), nowMs);
  return { cluster, since: timestamp(sinceMs), generation, ...(unavailable.length > 0 && { unavailable }) };
}

/** The PickAll and PickFixed placements that should be available there again, and are not. */
function missingFrom(fleet: Fleet, member: MemberFacts, { since, unavailable = [] }: Outage, nowMs: number): string[] {
  const copies = new Map(
    fleet.bindings
      .by('cluster', member.name)
      .flatMap((binding) => (binding.leaving ? [] : [[binding.placement, binding]])),
  );
  const isWanted = (placement: PlacementFacts): boolean =>
    !placement.deleting &&
    suits(placement, member) &&
    (placement.policy === 'PickFixed' || member.taints.every((taint) => tolerates(placement.tolerations, taint)));
  const startsByItself = (placement: PlacementFacts): boolean => {
    if (placement.external) return false;
    // A namespace that no placement carries was made on the member by other means, and no drain removes it.
    const isCarried = fleet.placements.has('carries', refOf(placement.key).namespace ?? '');
    return !isCarried || hasNamespaceFor(fleet, placement, member.name);
  };
  const isBack = ({ key, unavailablePeriodSeconds }: PlacementFacts): boolean => {
    const { servingSinceMs, untracked, mayServe, placed } = copies.get(key) ?? {};
    // A copy that only reports a diff never becomes available.
    if (placed && !mayServe) return true;
    return servingSinceMs !== undefined && (!untracked || servingSinceMs + unavailablePeriodSeconds * 1000 <= nowMs);
  };
  return returningPlacements(fleet)
    .filter(({ key, createdMs }) => createdMs <= Date.parse(since) && !unavailable.includes(key))
    .filter((placement) => !isBack(placement) && isWanted(placement) && startsByItself(placement))
    .map(({ key }) => key)
    .sort();
}

function heartbeatOf({ heartbeatMs }: MemberFacts): string | undefined {
  return heartbeatMs === undefined ? undefined : timestamp(heartbeatMs);
}

/** What an uncordoned member has yet to show, each completing "it waits for …". Empty once it is back in service. */
export function awaitedOf(fleet: Fleet, member: MemberFacts, outage: Outage, nowMs: number): string[] {
  if (outage.commandOf !== undefined) return [`the command of drain ${outage.commandOf} to end`];
  const awaited: string[] = [];
  const live = fleet.mode === 'kubernetes';
  // A heartbeat carries the member's own clock, so it is compared only with the one before it.
  if (live && (outage.uncordonedAt === undefined || heartbeatOf(member) === outage.heartbeat))
    awaited.push('a heartbeat from after its uncordon');
  else if (fleet.healthOf(member.name, nowMs) !== 'Healthy' || (live && member.unhealthySinceMs !== undefined))
    awaited.push('its agent to report that it is healthy');
  const missing = missingFrom(fleet, member, outage, nowMs);
  if (missing.length > 0) awaited.push(`${listOf(missing)} to be available there again`);
  return awaited;
}

/** The ledger's outages, brought up to date with the fleet and with the drains that exist. */
export function updateOutages(
  fleet: Fleet,
  drains: readonly ClusterDrain[],
  ledger: LedgerEntries,
  nowMs: number,
): Outage[] {
  const commands = new Map(
    drains.flatMap((drain) => clustersRunningCommand(drain).map((cluster) => [cluster, drain.metadata.name])),
  );
  const reserved = new Set(ledger.reservations?.map(({ slot }) => slot));
  const outages = (ledger.outages ?? []).flatMap((outage): Outage[] => {
    const { commandOf: before, uncordonedAt, heartbeat, ...opened } = outage;
    const member = fleet.members.get(outage.cluster);
    if (!member) return [];
    if (isCordoned(member) || reserved.has(member.name)) return [opened];
    // Its cordon was granted, but never written.
    if (member.generation === outage.generation) return [];
    const commandOf = commands.get(member.name);
    if (commandOf !== undefined) return [{ ...opened, commandOf }];
    // This is written before the record is closed, so that drains are read again after the uncordon has been seen.
    if (uncordonedAt === undefined)
      return [{ ...opened, uncordonedAt: timestamp(nowMs), heartbeat: heartbeatOf(member) }];
    return awaitedOf(fleet, member, outage, nowMs).length > 0 ? [outage] : [];
  });

  // A cluster that was cordoned before its drain began got no record from a cordon of ours.
  const recorded = new Set(outages.map(({ cluster }) => cluster));
  for (const { name, phase } of drains.flatMap((drain) =>
    isDrainFinished(drain) ? [] : (drain.status?.clusters ?? []),
  )) {
    const member = fleet.members.get(name);
    if (!member || recorded.has(name) || !isCordoned(member) || (phase !== 'Draining' && phase !== 'AwaitingUncordon'))
      continue;
    recorded.add(name);
    outages.push(openOutage(fleet, member, nowMs));
  }
  return outages;
}
