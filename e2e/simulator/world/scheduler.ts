import { compareText } from '#api/words';
import { MEMBER, PREVIOUS_STATE_ANNOTATION } from '#kubefleet/kinds';
import { condition } from '#testing/objects';
import { isBinding, scoreOf, slotOf, startsLeaving } from '../checker/facts.js';
import { keyOf, type Write } from '../history.js';
import type { Stage } from '../stage.js';
import { placementOf, type SimulatedFleet } from './fleet.js';
import { policySnapshotOf } from './manifests.js';

/** As in KubeFleet, Scheduled bindings go first, then those with the lowest score, and a tie goes by cluster name. */
function byTrimOrder(a: any, b: any): number {
  return (
    Number(a.spec.state === 'Bound') - Number(b.spec.state === 'Bound') ||
    scoreOf(a) - scoreOf(b) ||
    compareText(slotOf(a), slotOf(b))
  );
}

/** Plays the part of KubeFleet's scheduler that takes bindings away from a PickN placement. It sleeps until it is woken. */
export class TrimmingScheduler {
  private readonly queued = new Set<string>();

  constructor(
    private readonly stage: Stage,
    private readonly fleet: SimulatedFleet,
    private readonly paceMs: number,
  ) {}

  start(): void {
    this.stage.listeners.add((write) => this.notice(write));
  }

  /** As a restart of the hub agent does. */
  wakeForAll(): void {
    for (const key of this.fleet.keys) this.wake(key);
  }

  private notice(write: Write): void {
    const { kind, key, gone, object, before } = write;
    if (isBinding(kind) && startsLeaving(write)) this.wake(placementOf(object));
    else if (kind.endsWith('Placement') && object.metadata.generation !== before?.metadata.generation) this.wake(key);
    else if (kind === MEMBER.kind && gone) this.wakeForAll();
  }

  private wake(key: string): void {
    if (this.queued.has(key)) return;
    this.queued.add(key);
    this.after(this.stage.healed ? 100 : this.paceMs, () => {
      this.queued.delete(key);
      this.runCycle(key);
    });
  }

  private after(longestMs: number, task: () => unknown): void {
    const { stage } = this;
    stage.timeline.after(stage.dice.spread(1, longestMs), () => stage.retryDuringOutage(task));
  }

  /** It writes a little later than it reads, so it may trim a replacement just after the old copy has been deleted. */
  private runCycle(key: string): void {
    const { fleet, stage } = this;
    const placement = fleet.placement(key);
    if (!placement?.spec.policy?.numberOfClusters || placement.metadata.deletionTimestamp) return;
    const { toTrim, toPickAgain } = this.plan(placement);
    const isUnchanged = ({ kind, metadata }: any) =>
      stage.history.get(kind, keyOf(metadata))?.metadata.resourceVersion === metadata.resourceVersion;

    this.after(30, async () => {
      if (![placement, ...toTrim, ...toPickAgain].every(isUnchanged)) {
        this.wake(key);
        return;
      }
      const schedulingPolicySnapshotName = policySnapshotOf(placement.spec.policy);
      for (const binding of toPickAgain)
        await fleet.patch(binding, { spec: { schedulingPolicySnapshotName, clusterDecision: null } });
      for (const binding of toTrim) await this.trim(binding);
      await fleet.patch(placement, { status: scheduledStatus(placement) }, 'status');
    });
  }

  private plan({ metadata, spec: { policy } }: any): { toTrim: any[]; toPickAgain: any[] } {
    const { dice, history } = this.stage;
    const wanted = this.fleet
      .bindings(keyOf(metadata))
      .filter((binding) => !binding.metadata.deletionTimestamp && binding.spec.state !== 'Unscheduled');
    const onMembers = wanted.filter(({ spec }) => {
      const member = history.get(MEMBER.kind, spec.targetCluster);
      return member && !member.metadata.deletionTimestamp;
    });
    const current = onMembers.filter(({ spec }) => spec.schedulingPolicySnapshotName === policySnapshotOf(policy));
    const kept = current.sort(byTrimOrder).slice(-policy.numberOfClusters);
    // After an edit of the policy every cluster is scored afresh, so a replacement's low score no longer singles it out.
    const obsolete = onMembers.filter((binding) => !current.includes(binding));
    const toPickAgain = dice.some(obsolete, policy.numberOfClusters - kept.length);
    return { toTrim: wanted.filter((binding) => ![...kept, ...toPickAgain].includes(binding)), toPickAgain };
  }

  private async trim(binding: any): Promise<void> {
    const { metadata, spec, status } = binding;
    this.stage.count(spec.clusterDecision ? 'replacement trimmed' : 'copy trimmed');
    const annotations = {
      ...Object.fromEntries(Object.keys(metadata.annotations ?? {}).map((name) => [name, null])),
      [PREVIOUS_STATE_ANNOTATION]: spec.state,
    };
    const trimmed = await this.fleet.patch(binding, { metadata: { annotations }, spec: { state: 'Unscheduled' } });
    // No recording shows any other state on a binding that is Unscheduled.
    if (status?.conditions.at(-1)?.reason === 'AllWorkAreAvailable') await this.fleet.report(trimmed);
  }
}

/** Says that the scheduler has acted on this generation of the placement. */
export function scheduledStatus({ kind, metadata: { generation = 1 } }: any): object {
  const details = { reason: 'SchedulingPolicyFulfilled', observedGeneration: generation };
  return { conditions: [condition(`${kind}Scheduled`, 'True', details)] };
}
