// Whether a recorded replacement still stands. Dropping the record never takes a copy away: it only leaves a binding
// with our label and no record, which leftovers.ts then adopts or removes.
import type { Replacement } from '#api/kinds/ledger';
import { keyOf, refOf } from '#api/object';
import type { Snapshot } from '#engine/model';
import { GRANT_LIFETIME_MS } from '#engine/reservation-recovery';
import { isCopyReserved } from '#engine/reservations';
import type { BindingFacts } from '#kubefleet/binding';
import type { PlacementFacts } from '#kubefleet/placement';
import { rejectionOf } from '#kubefleet/scheduler/filters';
import { describeRejection } from '#kubefleet/scheduler/shortage';
import { isCordoned } from '#kubefleet/taints';
import type { Fleet } from '../fleet.js';
import type { FleetRequest } from './request.js';
import { awaitsScheduler, whyNoExtraCopy } from './surge.js';

/** The replacement that has been recorded for the binding, if there is one. */
export function replacementOf(fleet: Fleet, binding: BindingFacts): Replacement | undefined {
  const record = fleet.ledgers.get(fleet.placementOf(binding)?.uid ?? '')?.spec.replacement;
  return record?.replaces.uid === binding.uid ? record : undefined;
}

/** Why a replacement should not stay on the cluster, completing "it …". */
export function whyUnfit(fleet: Fleet, placement: PlacementFacts, cluster: string, nowMs: number): string | undefined {
  const member = fleet.members.get(cluster);
  if (!member) return 'has left the fleet';
  const rejection = isCordoned(member) ? 'Cordoned' : rejectionOf(fleet, placement, member, nowMs);
  return rejection && describeRejection(placement, rejection);
}

/** Why the record should be dropped, as a clause for the log. `holder` is unset if its eviction has ended. */
export function whyDropRecord(
  fleet: Fleet,
  snapshot: Snapshot,
  record: Replacement,
  holder: FleetRequest | undefined,
  nowMs: number,
): string | undefined {
  const { copies, ledger, name: key } = snapshot;
  const { clusterName, bindingName, replaces } = record;
  // The grant that it paid for must be released or withdrawn first.
  if (isCopyReserved(ledger, replaces.uid)) return undefined;
  const placement = fleet.placements.get(key);
  const old = copies.find(({ uid }) => uid === replaces.uid);
  if (!placement || !old || old.leaving) return 'the copy that it was to replace is gone';
  if (!holder) return 'its eviction has ended';
  if (holder.failedClusters?.includes(clusterName)) return 'it has failed';
  const forbidden = whyNoExtraCopy(placement, snapshot);
  if (forbidden !== undefined) return forbidden;
  // An eviction that named the cluster reports this as its failure, and so ends.
  const unfit = holder.toClusterName ? undefined : whyUnfit(fleet, placement, clusterName, nowMs);
  if (unfit !== undefined) return `${clusterName} ${unfit}`;

  const copy = copies.find(({ name }) => name === bindingName);
  const live = copies.filter((each) => each !== copy && !each.leaving);
  // Two bindings on one cluster stop the placement's whole rollout, even if one of them is no longer wanted.
  if (live.some(({ slot }) => slot === clusterName)) return `${key} has another binding on ${clusterName}`;
  const others = live.filter(({ wanted }) => wanted);
  if (!old.wanted) return 'the scheduler is removing the copy that it was to replace';
  if (!copy) {
    const isRecent = Math.abs(nowMs - Date.parse(record.at)) < GRANT_LIFETIME_MS;
    const isSettled = !awaitsScheduler(fleet, placement) && others.length === placement.expected;
    return holder.whyCreateRefused?.(key) ?? (isRecent && isSettled ? undefined : 'its binding does not exist');
  }
  if (copy.leaving || !copy.wanted) return 'it has been trimmed or deleted';
  if (awaitsScheduler(fleet, placement)) return undefined;
  if (others.length < (placement.expected ?? 0)) return `it has become one of the expected copies of ${key}`;
  const policyOf = (name: string): string | undefined =>
    fleet.bindings.get(keyOf({ name, namespace: refOf(key).namespace }))?.policySnapshot;
  return policyOf(bindingName) === policyOf(old.name) ? undefined : 'it was picked under an earlier policy';
}
