// The scenarios that are recorded. Most share m1 and m2. Those that disturb a member have m3, m4 or m5 to themselves.
import { readBinding } from '#kubefleet/binding';
import { replacementBinding } from '#kubefleet/replacement-binding';
import { placement } from '#testing/objects';
import {
  carrier,
  conditionOf,
  deploymentOf,
  MEMBER,
  named,
  namespace,
  PARENT_LABEL,
  pickAmong,
  UPDATE_RUN,
  updateRun,
  withImage,
  workload,
  type WorkloadOptions,
} from './manifests.js';
import {
  bindingOn,
  bindingSays,
  bindingsOf,
  heartbeats,
  runSays,
  settled,
  setVersion,
  soon,
  worksOn,
} from './operations.js';
import type { RealFleet } from './real-fleet.js';
import type { startRecorder } from './recorder.js';

export const MEMBERS = ['m1', 'm2', 'm3', 'm4', 'm5'];

const CORDON = { key: 'cordon-key', value: 'cordon-value', effect: 'NoSchedule' };
const EXTERNAL = { strategy: { type: 'External' } };
const ADMISSION = 'admissionregistration.k8s.io/v1';

/** Gives groups of scenarios. The groups can run at once, and `last` must run alone. */
export function scenarios(fleet: RealFleet, begin: Awaited<ReturnType<typeof startRecorder>>) {
  const hub = fleet.hub.client;

  /** Places one copy on the first of the members, and begins recording once it serves. */
  async function beginServing(name: string, description: string, members: string[], options?: WorkloadOptions) {
    await hub.create(...workload(name, pickAmong(1, ...members), options));
    await settled(fleet, name, members.slice(0, 1));
    return begin(name, { description, placement: name, members });
  }

  async function cordonAndDelete(recording: ReturnType<typeof begin>, name: string, member: string) {
    recording.step(`cordon ${member}, and delete its binding`);
    await hub.patch(named(MEMBER, member), { spec: { taints: [CORDON] } });
    await heartbeats(fleet, 'm2', 1);
    await hub.delete(await bindingOn(fleet, name, member));
  }

  const worksGone = (name: string, member: string) =>
    soon(async () => (await worksOn(fleet, member)).every(({ metadata }) => metadata.labels[PARENT_LABEL] !== name));

  async function start() {
    const description = 'A Deployment is placed, and takes 8 seconds to become ready.';
    const recording = begin('start', { description, placement: 'start', members: ['m1'] });
    recording.step('create the placement');
    await hub.create(...workload('start', pickAmong(1, 'm1'), { startMs: 8000 }));
    await settled(fleet, 'start', ['m1']);
    return recording;
  }

  async function rollout() {
    const description = 'A new version rolls out, and the old one serves until it is ready.';
    const recording = await beginServing('rollout', description, ['m2'], { startMs: 8000 });
    recording.step('change the image');
    await setVersion(fleet, 'rollout', '2');
    await settled(fleet, 'rollout', ['m2'], '2');
    return recording;
  }

  async function pausedRollout() {
    const description = 'A new version waits for a paused member agent, while the old one serves.';
    const recording = await beginServing('rollout-paused', description, ['m3']);
    recording.step('pause the agent of m3, and change the image');
    fleet.members.m3!.agent.pause();
    await setVersion(fleet, 'rollout-paused', '2');
    await bindingSays(fleet, 'rollout-paused', 'm3', 'Applied', 'False');
    await heartbeats(fleet, 'm1', 4);
    recording.step('resume the agent');
    fleet.members.m3!.agent.resume();
    await settled(fleet, 'rollout-paused', ['m3'], '2');
    return recording;
  }

  async function failedApply() {
    const policy = named({ apiVersion: ADMISSION, kind: 'ValidatingAdmissionPolicy' }, 'images');
    const resourceRules = [
      { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['deployments'] },
    ];
    const validations = [{ expression: "object.spec.template.spec.containers[0].image != 'app:denied'" }];
    await fleet.members.m1!.api.client.create(
      { ...policy, spec: { matchConstraints: { resourceRules }, validations } },
      { ...policy, kind: `${policy.kind}Binding`, spec: { policyName: 'images', validationActions: ['Deny'] } },
    );
    const description = "The member's admission policy denies a new version, so the old one goes on serving.";
    const recording = await beginServing('failed-apply', description, ['m1']);
    recording.step('change the image to one that is denied');
    await setVersion(fleet, 'failed-apply', 'denied');
    await soon(async () => (await bindingOn(fleet, 'failed-apply', 'm1')).status.failedPlacements !== undefined);
    await heartbeats(fleet, 'm1', 4);
    return recording;
  }

  async function degraded() {
    const description = 'One of three replicas stops being ready, and later recovers.';
    const recording = await beginServing('degraded', description, ['m2'], { replicas: 3 });
    const setReady = (ready: number) => {
      recording.step(`${ready} of 3 replicas are ready`);
      const status = { readyReplicas: ready, availableReplicas: ready, unavailableReplicas: 3 - ready };
      return fleet.members.m2!.api.client.patch(deploymentOf('degraded'), { status }, 'status');
    };
    await setReady(2);
    await bindingSays(fleet, 'degraded', 'm2', 'Available', 'False');
    await heartbeats(fleet, 'm2', 4);
    await setReady(3);
    await settled(fleet, 'degraded', ['m2']);
    return recording;
  }

  async function untrackable() {
    const description = 'A Job is placed. KubeFleet cannot track it, and it never runs.';
    const recording = begin('untrackable', { description, placement: 'untrackable', members: ['m1'] });
    const job = named({ apiVersion: 'batch/v1', kind: 'Job' }, 'job', 'untrackable');
    const placed = placement('untrackable', pickAmong(1, 'm1'));
    placed.spec.resourceSelectors[0].name = 'untrackable';
    recording.step('create the placement');
    const template = { spec: { ...withImage('1'), restartPolicy: 'Never' } };
    await hub.create(namespace('untrackable'), { ...job, spec: { template } }, placed);
    await bindingSays(fleet, 'untrackable', 'm1', 'Available', 'True');
    return recording;
  }

  async function reportDiff() {
    const description = 'A placement only reports a diff, so nothing reaches the member.';
    const recording = begin('report-diff', { description, placement: 'report-diff', members: ['m2'] });
    recording.step('create the placement');
    const strategy = { applyStrategy: { type: 'ReportDiff' } };
    await hub.create(...workload('report-diff', pickAmong(1, 'm2'), { strategy }));
    await bindingSays(fleet, 'report-diff', 'm2', 'DiffReported', 'True');
    return recording;
  }

  async function slowDeletion() {
    const description = 'A binding is deleted, and its Deployment takes 45 seconds to stop. m2 gets the replacement.';
    const recording = await beginServing('deletion', description, ['m3', 'm2'], { stopMs: 45_000 });
    await cordonAndDelete(recording, 'deletion', 'm3');
    await worksGone('deletion', 'm3');
    await settled(fleet, 'deletion', ['m2']);
    return recording;
  }

  async function deadMember() {
    const description = 'A binding is deleted on a member whose agent has stopped. m2 gets the replacement.';
    const recording = await beginServing('dead-member', description, ['m4', 'm2']);
    recording.step('stop the agent of m4');
    await fleet.members.m4!.agent.stop();
    await cordonAndDelete(recording, 'dead-member', 'm4');
    await soon(async () => (await bindingOn(fleet, 'dead-member', 'm4')) === undefined);
    await heartbeats(fleet, 'm2', 8);
    recording.step('start the agent again');
    await fleet.members.m4!.agent.restart();
    await worksGone('dead-member', 'm4');
    await settled(fleet, 'dead-member', ['m2']);
    return recording;
  }

  async function memberHeartbeats() {
    const description = 'A healthy member reports.';
    const recording = begin('heartbeats', { description, placement: '', members: ['m1'], heartbeats: true });
    await heartbeats(fleet, 'm1', 2);
    return recording;
  }

  async function carried() {
    await hub.create(...carrier('team', pickAmong(1, 'm1')));
    await bindingSays(fleet, 'team', 'm1', 'Available', 'True');
    await hub.create(...workload('team/api', pickAmong(1, 'm1')));
    await settled(fleet, 'team/api', ['m1']);
    const description = 'team carries a namespace, selected by label. Its copy is removed, and team/api goes with it.';
    const recording = begin('carrier', { description, placement: 'team/api', carrier: 'team', members: ['m1'] });
    recording.step('scale the carrier to no cluster');
    await hub.patch(placement('team'), { spec: { policy: { numberOfClusters: 0 } } });
    await worksGone('team', 'm1');
    await bindingSays(fleet, 'team/api', 'm1', 'Applied', 'False');
    return recording;
  }

  async function placeExternal(name: string, count: number, ...members: string[]) {
    await hub.create(...workload(name, pickAmong(count, ...members), EXTERNAL));
    await soon(async () => (await bindingsOf(fleet, name)).length === count);
    await heartbeats(fleet, 'm1', 1);
  }

  async function stagedRun() {
    const name = 'update-run';
    await placeExternal(name, 2, 'm1', 'm2');
    const description = 'An External placement is delivered by a staged update run, which is stopped once on its way.';
    const recording = begin(name, { description, placement: name, members: ['m1', 'm2'] });
    const setState = (state: string) => (
      recording.step(state),
      hub.patch(named(UPDATE_RUN, name), { spec: { state } })
    );
    recording.step('Initialize');
    await hub.create(...updateRun(name, name, ['m1', 'm2'], 'Initialize', { type: 'TimedWait', waitTime: '15s' }));
    await runSays(fleet, name, 'Initialized', 'UpdateRunInitializedSuccessfully');
    await setState('Run');
    await runSays(fleet, name, 'Progressing', 'UpdateRunWaiting');
    await setState('Stop');
    await runSays(fleet, name, 'Progressing', 'UpdateRunStopped');
    await setState('Run');
    await runSays(fleet, name, 'Succeeded', 'UpdateRunSucceeded');
    return recording;
  }

  async function failedRun() {
    const name = 'update-run-failed';
    await placeExternal(name, 1, 'm5', 'm2');
    await hub.create(...updateRun(name, name, ['m5'], 'Run', { type: 'TimedWait', waitTime: '45s' }));
    await runSays(fleet, name, 'Progressing', 'UpdateRunWaiting');
    const description = 'A binding is deleted while a staged update run waits. The run fails, and m2 stays Scheduled.';
    const recording = begin(name, { description, placement: name, members: ['m5', 'm2'] });
    await cordonAndDelete(recording, name, 'm5');
    await runSays(fleet, name, 'Succeeded', 'UpdateRunFailed');
    await worksGone(name, 'm5');
    return recording;
  }

  /** Creates on m2 the binding that unmoor would create to replace the copy on m1. */
  async function addReplacement(recording: ReturnType<typeof begin>, name: string) {
    const old = readBinding(await bindingOn(fleet, name, 'm1'));
    recording.step('create an extra binding on m2');
    await hub.create(replacementBinding(`${name}-m2-extra`, 'm2', old, [old]));
  }

  async function replacement() {
    const name = 'replacement';
    const description = 'An extra binding is delivered to m2, and is kept once the old one is deleted.';
    const recording = await beginServing(name, description, ['m1', 'm2']);
    await addReplacement(recording, name);
    await settled(fleet, name, ['m1', 'm2']);
    await heartbeats(fleet, 'm1', 2);
    recording.step('delete the binding on m1');
    await hub.delete(await bindingOn(fleet, name, 'm1'));
    await settled(fleet, name, ['m2']);
    return recording;
  }

  async function trimmedReplacement() {
    const name = 'replacement-trimmed';
    const description = "An extra binding serves on m2, until an edit of the placement's spec wakes the scheduler.";
    const recording = await beginServing(name, description, ['m1', 'm2']);
    await addReplacement(recording, name);
    await settled(fleet, name, ['m1', 'm2']);
    recording.step('change revisionHistoryLimit');
    await hub.patch(placement(name), { spec: { revisionHistoryLimit: 5 } });
    await settled(fleet, name, ['m1']);
    return recording;
  }

  async function replacementWithoutSurge() {
    const name = 'replacement-no-surge';
    const strategy = { rollingUpdate: { maxSurge: 0 } };
    const description = 'With maxSurge: 0, an extra binding stays Scheduled.';
    const recording = await beginServing(name, description, ['m1', 'm2'], { strategy });
    await addReplacement(recording, name);
    await bindingSays(fleet, name, 'm2', 'RolloutStarted', 'False');
    return recording;
  }

  async function hubAgentRestart() {
    const name = 'hub-agent-restart';
    const recording = await beginServing(name, 'The hub agent restarts, while nothing changes on the member.', ['m1']);
    const availableSince = async () => conditionOf(await bindingOn(fleet, name, 'm1'), 'Available')?.lastTransitionTime;
    await heartbeats(fleet, 'm1', 2);
    const before = await availableSince();
    recording.step('restart the hub agent');
    await fleet.hubAgent.restart();
    await soon(async () => (await availableSince()) !== before);
    return recording;
  }

  const alone = [
    start,
    rollout,
    failedApply,
    degraded,
    untrackable,
    reportDiff,
    deadMember,
    memberHeartbeats,
    carried,
    stagedRun,
    failedRun,
    replacement,
    trimmedReplacement,
    replacementWithoutSurge,
  ];
  return { groups: [...alone.map((scenario) => [scenario]), [pausedRollout, slowDeletion]], last: hubAgentRestart };
}
