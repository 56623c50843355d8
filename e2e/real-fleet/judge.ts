// Holds what unmoor did on the hub against what the witness saw on the members. It shares no code with unmoor.
import { BINDINGS, DRAIN, MEMBER, placementOf } from './manifests.js';
import { MINUTES, soon } from './operations.js';
import type { RealFleet } from './real-fleet.js';

/** The watches are separate connections, so two changes that were close in time can arrive in the wrong order. */
const WATCH_SKEW_MS = 250;
const SILENT_AFTER_MS = 5 * MINUTES;
const EMPTY_PHASES = ['Drained', 'AwaitingUncordon'];

export interface Removal {
  atMs: number;
  placement: string;
  member: string;
  bindingUid: string;
  /** The placement whose binding was deleted, if this copy only went with its namespace. */
  carrier?: string;
  /** Whether it was serving, and had not been removed before. */
  served: boolean;
  onSilentMember: boolean;
  /** The other members on which the placement serves, and has not been removed. */
  left: string[];
  required: number;
}

export interface Violation {
  atMs: number;
  member: string;
  rule: 'BelowBudget' | 'RunsOnDrainedCluster';
  message: string;
  bindingUid?: string;
}

export type Judge = Awaited<ReturnType<typeof startJudge>>;

export async function startJudge({ hub, witness }: RealFleet) {
  const requirements = new Map<string, number>();
  const liveBindings = new Set<string>();
  const heartbeats = new Map<string, { value: string; changedMs: number }>();
  /** The UIDs of the Deployments whose binding or namespace has been deleted, and when unmoor did that, if it did. */
  const removed = new Map<string, number | undefined>();
  const removals: Removal[] = [];
  /** Each change of a cluster's phase in a drain. */
  const phases: { atMs: number; drain: string; member: string; phase: string; before?: string }[] = [];

  function remove(placement: string, binding: any, byUnmoor: boolean, carrier?: string) {
    const member = binding.spec.targetCluster;
    const atMs = Date.now();
    // A binding that was never delivered has no copy. One on its member belongs to another binding.
    const copy = binding.spec.state === 'Scheduled' ? undefined : witness.deployment(placement, member);
    if (byUnmoor) {
      // Its state is not asked, since the member may already have been seen to act on this very deletion.
      const served = copy !== undefined && copy.readyReplicas > 0 && !removed.has(copy.uid);
      const counts = (other: string) => other !== member && !removed.has(witness.deployment(placement, other)!.uid);
      const onSilentMember = atMs - heartbeats.get(member)!.changedMs > SILENT_AFTER_MS - 5000;
      removals.push({
        atMs,
        placement,
        member,
        bindingUid: binding.metadata.uid,
        carrier,
        served,
        onSilentMember,
        required: requirements.get(placement) ?? 0,
        left: witness.serving(placement).filter(counts),
      });
    }
    if (copy && !removed.has(copy.uid)) removed.set(copy.uid, byUnmoor ? atMs : undefined);
  }

  await hub.client.watch(MEMBER, (_, { metadata, status }) => {
    const value = status?.agentStatus?.[0].lastReceivedHeartbeat;
    if (heartbeats.get(metadata.name)?.value !== value) heartbeats.set(metadata.name, { value, changedMs: Date.now() });
  });

  for (const kind of BINDINGS) {
    await hub.client.watch(kind, (type, binding) => {
      const { metadata, spec } = binding;
      if (type === 'Put' && !metadata.deletionTimestamp) liveBindings.add(metadata.uid);
      else if (liveBindings.delete(metadata.uid)) {
        // KubeFleet deletes a binding only after it has marked it Unscheduled, or taken this finalizer off.
        const byUnmoor =
          spec.state !== 'Unscheduled' && metadata.finalizers?.includes('kubernetes-fleet.io/scheduler-crb-cleanup');
        const placement = placementOf(binding);
        remove(placement, binding, byUnmoor);
        // In these tests a namespace has one carrier, of the same name.
        const inside = witness.runningOn(spec.targetCluster).filter((key) => key.startsWith(`${placement}/`));
        for (const key of inside) remove(key, binding, byUnmoor, placement);
      }
    });
  }

  await hub.client.watch(DRAIN, (_, { metadata: { name: drain }, status }) => {
    for (const { name: member, phase } of status?.clusters ?? []) {
      const before = phases.findLast((seen) => seen.drain === drain && seen.member === member)?.phase;
      if (phase !== before) phases.push({ atMs: Date.now(), drain, member, phase, before });
    }
  });

  /** The moments at which a drain began to call a cluster empty. */
  const emptied = () =>
    phases.filter(({ phase, before = '' }) => EMPTY_PHASES.includes(phase) && !EMPTY_PHASES.includes(before));

  function belowBudget(removal: Removal): Violation[] {
    const { atMs, placement, member, bindingUid, carrier, served, onSilentMember, left, required } = removal;
    if (!served || onSilentMember || left.length >= required) return [];
    const how = carrier ? ` with the namespace of ${carrier}` : '';
    const message = `${placement} was removed from ${member}${how}, which left ${left.length} serving of the ${required} required`;
    return [{ atMs, member, rule: 'BelowBudget', message, bindingUid }];
  }

  function stillRunning({ atMs, drain, member, phase }: (typeof phases)[number]): Violation[] {
    const laterMs = atMs + WATCH_SKEW_MS;
    const wasEvicted = (placement: string) =>
      (removed.get(witness.deployment(placement, member, laterMs)!.uid) ?? Infinity) <= atMs;
    const running = Date.now() > laterMs ? witness.runningOn(member, laterMs).filter(wasEvicted) : [];
    const message = `the drain ${drain} called ${member} ${phase} while it still ran ${running.join(', ')}`;
    return running.length > 0 ? [{ atMs, member, rule: 'RunsOnDrainedCluster', message }] : [];
  }

  return {
    removals,
    phases,
    emptied,
    /** From now on, a removal that leaves the placement serving on fewer members is a violation. */
    require: (placement: string, copies: number) => void requirements.set(placement, copies),

    /** All of them so far, once the watches have delivered what the hub now holds. */
    async violations(): Promise<Violation[]> {
      const askedMs = Date.now();
      const known = [...liveBindings];
      const bindings = (await Promise.all(BINDINGS.map(hub.client.list))).flat();
      const deleted = known.filter(
        (uid) => !bindings.some(({ metadata }) => metadata.uid === uid && !metadata.deletionTimestamp),
      );
      await soon(() => deleted.every((uid) => !liveBindings.has(uid)) && Date.now() > askedMs + 2 * WATCH_SKEW_MS);
      hub.client.checkWatches();
      return [...removals.flatMap(belowBudget), ...emptied().flatMap(stillRunning)];
    },
  };
}
