import { isDrainFinished } from '#api/codes';
import { DRAIN } from '#api/kind';
import { ownerOf } from '#api/object';
import type { Verdict } from '#engine/decide';
import type { Snapshot } from '#engine/snapshot';
import { unlessStranded } from '#fleet/drain/last-copy';
import { deadlinesOf } from '#fleet/drain/situation';
import { isPickAll, ownStance, residentsOf } from '#fleet/drain/stance';
import { isCordoned } from '#fleet/taints';
import type { Eviction, View } from '../view/view.js';

/**
 * A drain cancels the evictions that it no longer wants, but a round may get to one first. So each grant is
 * checked against its drain on the round's own view. Undefined leaves the eviction undecided.
 */
export function confirmedByDrain(
  view: View,
  eviction: Eviction,
  snapshot: Snapshot,
  verdict: Verdict,
  nowMs: number,
): Verdict | undefined {
  const { fleet } = view;
  const owner = ownerOf(eviction, DRAIN);
  const { target } = verdict;
  if (!owner || !target || !(verdict.granted ?? verdict.ask)) return verdict;

  const drain = view.drains.get(owner.name);
  if (drain?.metadata.uid !== owner.uid || drain.metadata.deletionTimestamp || isDrainFinished(drain)) return undefined;
  const { keep, paused, force } = drain.spec;
  const member = fleet.members.get(target.slot);
  const progress = drain.status?.clusters?.find(({ name }) => name === target.slot);
  if (paused || progress?.phase !== 'Draining' || (member && !isCordoned(member)) || (eviction.spec.force && !force))
    return undefined;
  // After an outage of unmoor, this round may come before the drain has noticed that its time is up.
  if (nowMs >= deadlinesOf(drain.spec, progress).timeoutAtMs) return undefined;

  const binding = fleet.bindings.by('placement', snapshot.name).find(({ uid }) => uid === target.uid);
  if (!binding) return undefined;
  const dependsOnOthers = isPickAll(fleet, binding) || fleet.bindings.has('namespacedOn', target.slot);
  const stance = dependsOnOthers
    ? residentsOf(fleet, target.slot, keep, nowMs).find((resident) => resident.binding === binding)?.stance
    : ownStance(fleet, binding, keep);
  if (stance?.is !== 'evict') return undefined;

  return eviction.spec.force ? verdict : unlessStranded(fleet, snapshot, verdict, nowMs);
}
