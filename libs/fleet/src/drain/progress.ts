// Where one cordoned cluster of a drain stands.
import type { ClusterPhase } from '#api/codes';
import type { Blocker, ClusterProgress } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import { keyOf } from '#api/object';
import { countOf } from '#api/words';
import { isOutOfContact } from '#engine/snapshot';
import { outageOf } from '../outages.js';
import { isCordoned } from '../taints.js';
import type { WorkFacts, WorkList } from '../work.js';
import {
  cleanupBlocker,
  cleanupDueAtMs,
  unlistedBlocker,
  unreachableBlocker,
  workBlocker,
  workDueAtMs,
} from './cleanup.js';
import { foreseeRefusal, pinBlocker, refusalsOf, UNFORESEEABLE, withCarriers } from './refusals.js';
import { deadlinesOf, timeoutSecondsOf, type ClusterStanding, type Situation } from './situation.js';
import { residentsOf, type Resident } from './stance.js';

/** What has become of the bindings that were deleted from the cluster. */
interface Removals {
  /** Evicted by this drain, and known to be gone from the member. */
  readonly evicted: number;
  /** Evicted by this drain, and not known to be gone. */
  readonly terminating: number;
  /** One Work for each binding that is gone from the hub and not from the member, whoever deleted it. */
  readonly lingering: readonly WorkFacts[];
  /** How many bindings are gone from the hub and not known to be gone from the member. */
  readonly unconfirmed: number;
}

function removalsOf(
  before: ClusterProgress,
  residents: readonly Resident[],
  evictions: readonly ClusterEviction[],
  listed: WorkList | undefined,
): Removals {
  const present = new Map(residents.map(({ binding }) => [binding.uid, binding]));
  const keys = new Set(residents.map(({ binding }) => keyOf(binding)));
  const works = listed && 'works' in listed ? listed.works : undefined;
  const lingering = new Map(works?.filter(({ binding }) => !keys.has(binding)).map((work) => [work.binding, work]));

  const taken = new Map<string, string>();
  for (const { spec, status } of evictions) {
    const binding = status?.claim ?? (status?.phase === 'Evicted' ? status.binding : undefined);
    if (binding) taken.set(binding.uid, keyOf({ name: binding.name, namespace: spec.placementNamespace }));
  }
  const absent = [...taken].filter(([uid]) => !present.has(uid)).map(([, key]) => key);
  const leaving = [...taken.keys()].filter((uid) => present.get(uid)?.leaving).length;
  const evicted = Math.max(before.evicted, works ? absent.filter((key) => !lingering.has(key)).length : 0);
  const ours = Math.max(0, absent.length - evicted);
  return {
    evicted,
    terminating: leaving + ours,
    lingering: [...lingering.values()],
    unconfirmed: works ? lingering.size : ours,
  };
}

/** `evictions` are the drain's own on this cluster. */
export function clusterStandingOf(
  situation: Situation,
  before: ClusterProgress,
  evictions: readonly ClusterEviction[],
): ClusterStanding {
  const { fleet, spec, nowMs, observed } = situation;
  const cluster = before.name;
  const residents = residentsOf(fleet, cluster, spec.keep, nowMs);
  const those = (...stances: Resident['stance']['is'][]): Resident[] =>
    residents.filter(({ stance }) => stances.includes(stance.is));
  const [evictable, pinned] = [those('evict'), those('pinned')];
  const leaving = those('leaving').map(({ binding }) => binding);
  const toGo = those('evict', 'later').length;

  // In a plan, a member that is alive cleans up at once.
  const listed = observed ? observed.works.get(cluster) : { works: [] };
  const { evicted, terminating, lingering, unconfirmed } = removalsOf(before, residents, evictions, listed);
  const counts = {
    total: evicted + unconfirmed + residents.length,
    evicted,
    waiting: toGo + leaving.length + unconfirmed,
    terminating: terminating > 0 ? terminating : undefined,
    pinned: pinned.length,
    kept: those('kept').length,
  };
  const stands = (phase: ClusterPhase, ...blockers: Blocker[]): ClusterStanding => ({
    progress: { ...before, ...counts, phase },
    blockers,
  });

  const member = fleet.members.get(cluster);
  if (member && !isCordoned(member)) {
    const message = `${cluster} was uncordoned, so its waiting evictions are cancelled; drain it again to go on`;
    return stands('Failed', { cluster, code: 'CordonRemoved', message });
  }

  const pins = spec.keep?.pinned ? [] : pinned.flatMap((resident) => pinBlocker(resident));
  // The member ledger must know of the outage before anyone is told that the cluster may be taken down.
  const isRecorded = !observed || !member || outageOf(fleet, cluster) !== undefined;
  if (counts.waiting === 0 && listed && 'works' in listed && isRecorded)
    return stands(pins.length > 0 ? 'Failed' : spec.holdUntilUncordoned ? 'AwaitingUncordon' : 'Drained', ...pins);

  const { timeoutAtMs, deadMemberAtMs } = deadlinesOf(spec, before);
  // A cluster that seems empty is not failed before its Works have been listed once.
  const isUnlisted = toGo + leaving.length === 0 && (!listed || ('works' in listed && counts.waiting === 0));
  const timedOut = !spec.paused && nowMs >= timeoutAtMs && !isUnlisted;
  const deleted = [
    ...leaving.map(({ placement, name }) => placement ?? name),
    ...lingering.map(({ placement, binding }) => placement ?? binding),
  ];
  const cleanups =
    deleted.length > 0 && isOutOfContact(fleet.healthOf(cluster, nowMs))
      ? [unreachableBlocker(cluster, deleted)]
      : [
          ...leaving
            .filter((binding) => timedOut || nowMs >= (cleanupDueAtMs(binding) ?? Infinity))
            .map(cleanupBlocker),
          ...lingering
            .filter((work) => timedOut || nowMs >= workDueAtMs(work))
            .map((work) => workBlocker(cluster, work)),
        ];
  if (listed && 'problem' in listed) cleanups.push(unlistedBlocker(cluster, listed.problem));
  const refused = refusalsOf(situation, evictable, evictions);
  const blockers = [...cleanups, ...withCarriers(situation, residents, refused), ...pins];

  const doomed = deleted.length > 0 && fleet.health.isDead(cluster, nowMs);
  // A refusal from before the member was known to be dead is about to be lifted, so each is checked again here.
  const isHopeless = (): boolean =>
    doomed &&
    !spec.paused &&
    nowMs >= deadMemberAtMs &&
    refused.length === evictable.length &&
    evictable.every(
      ({ binding }) =>
        foreseeRefusal(situation, binding) !== undefined ||
        refused.some(({ placement, code }) => placement === binding.placement && UNFORESEEABLE.includes(code)),
    );
  if (toGo === 0 ? deleted.length > 0 && fleet.health.isUnreachable(cluster, nowMs) : isHopeless())
    return stands('Failed', ...blockers);
  if (timedOut) {
    const left =
      counts.waiting > 0 ? `still has ${countOf(counts.waiting, 'binding')} to lose` : 'is not known to be empty';
    const message = `${cluster} ${left} after ${timeoutSecondsOf(spec)}s, and stays cordoned; drain it again to go on`;
    return stands('Failed', ...blockers, { cluster, code: 'TimedOut', message });
  }
  return {
    ...stands('Draining', ...blockers),
    evictable,
    doomed,
    needsWorks: unconfirmed > 0 || toGo + leaving.length === 0,
  };
}
