// What the tests and the recorder do to a real fleet, and wait for.
import { eventually } from '#testing/eventually';
import { condition } from '#testing/objects';
import {
  APPROVAL,
  BINDINGS,
  conditionOf,
  DEPLOYMENT,
  deploymentOf,
  MEMBER,
  named,
  PARENT_LABEL,
  placementOf,
  UPDATE_RUN,
  withImage,
  WORK,
} from './manifests.js';
import type { RealFleet } from './real-fleet.js';

export const MINUTES = 60_000;

export const minutesAgo = (minutes: number) =>
  new Date(Date.now() - minutes * MINUTES).toISOString().replace(/\.\d+/, '');

export const soon = <T>(check: () => T | Promise<T>, timeoutMs = 3 * MINUTES) =>
  eventually(check, { timeoutMs, intervalMs: 500 });

export async function bindingsOf({ hub }: RealFleet, placement: string): Promise<any[]> {
  const kind = BINDINGS[placement.includes('/') ? 1 : 0]!;
  const bindings = await hub.client.listLabelled(kind, PARENT_LABEL, placement.split('/').at(-1)!);
  return bindings.filter((binding) => placementOf(binding) === placement);
}

export async function bindingOn(fleet: RealFleet, placement: string, member: string) {
  return (await bindingsOf(fleet, placement)).find(({ spec }) => spec.targetCluster === member);
}

export const worksOn = ({ hub }: RealFleet, member: string) =>
  hub.client.list({ ...WORK, metadata: { namespace: `fleet-member-${member}` } });

/** Waits for the binding on that member to have the condition at its present generation. */
export const bindingSays = (fleet: RealFleet, placement: string, member: string, type: string, status: string) =>
  soon(async () => conditionOf(await bindingOn(fleet, placement, member), type)?.status === status);

/** Waits until the placement serves on exactly these members, and the hub knows it. */
export async function settled(fleet: RealFleet, placement: string, members: string[], version?: string) {
  await soon(async () => {
    const copies = fleet.witness.copies(placement);
    const bindings = await bindingsOf(fleet, placement);
    const isReady = (member: string) =>
      copies[member]?.state === 'Serving' &&
      (!version || copies[member].image === `app:${version}`) &&
      bindings.some((one) => one.spec.targetCluster === member && conditionOf(one, 'Available')?.status === 'True');
    if (members.every(isReady) && bindings.length === members.length && Object.keys(copies).length === members.length)
      return;
    const seen = bindings.map((one) => [one.spec.targetCluster, one.spec.state, one.status?.conditions?.at(-1)]);
    throw new Error(`${placement} has not settled on ${members.join(', ')}: ${JSON.stringify({ copies, seen })}`);
  });
}

/** Waits until the placement serves on that many members, and gives them. */
export async function settledOnAny(fleet: RealFleet, placement: string, count: number): Promise<string[]> {
  await soon(() => fleet.witness.serving(placement).length === count);
  const members = fleet.witness.serving(placement);
  await settled(fleet, placement, members);
  return members;
}

export const setVersion = ({ hub }: RealFleet, placement: string, version: string) =>
  hub.client.patch(deploymentOf(placement), { spec: { template: { spec: withImage(version) } } });

export async function heartbeatOf({ hub }: RealFleet, member: string): Promise<string> {
  const { status } = await hub.client.get(named(MEMBER, member));
  return status.agentStatus.find(({ type }) => type === 'MemberAgent').lastReceivedHeartbeat;
}

/** Waits for that many of a member's heartbeats, which come about five seconds apart. */
export async function heartbeats(fleet: RealFleet, member: string, count: number) {
  const seen = new Set<string>();
  await soon(async () => seen.add(await heartbeatOf(fleet, member)).size > count, MINUTES + count * 10_000);
}

/**
 * Stops a member's agent and its Deployments, and dates its last heartbeat back, which saves the five minutes after
 * which it counts as silent. Gives a function that brings it back.
 */
export async function killMember(fleet: RealFleet, member: string): Promise<() => Promise<void>> {
  const { api, agent } = fleet.members[member]!;
  await agent.stop();
  const serving = (await api.client.list(DEPLOYMENT)).filter(({ status }) => status.availableReplicas);
  const setReady = (count: number) => {
    const status = { readyReplicas: count, availableReplicas: count };
    return Promise.all(serving.map((deployment) => api.client.patch(deployment, { status }, 'status')));
  };
  await setReady(0);
  // The member's agent reports to this object, and the hub agent copies the report to the MemberCluster.
  const report = named({ ...MEMBER, kind: 'InternalMemberCluster' }, member, `fleet-member-${member}`);
  const lastReceivedHeartbeat = minutesAgo(6);
  await soon(async () => {
    const { status } = await fleet.hub.client.get(report);
    const agentStatus = status.agentStatus.map((each) => ({ ...each, lastReceivedHeartbeat }));
    await fleet.hub.client.patch(report, { status: { agentStatus } }, 'status');
    return (await heartbeatOf(fleet, member)) === lastReceivedHeartbeat;
  });
  return async () => {
    await setReady(1);
    await agent.restart();
    await heartbeats(fleet, member, 1);
  };
}

/** Waits for a staged update run's condition to have that reason. */
export const runSays = ({ hub }: RealFleet, name: string, type: string, reason: string) =>
  soon(async () => {
    const run = await hub.client.get(named(UPDATE_RUN, name));
    if (conditionOf(run, type)?.reason === reason) return;
    throw new Error(`${name} has no ${type} with ${reason}: ${JSON.stringify(run.status?.conditions)}`);
  });

/** Lets a staged update run go on from the stage that waits for approval. */
export async function approve({ hub }: RealFleet, run: string) {
  const request = await soon(
    async () => (await hub.client.list(APPROVAL)).find(({ spec }) => spec.parentStageRollout === run) ?? false,
  );
  await hub.client.patch(request, { status: { conditions: [condition('Approved', 'True')] } }, 'status');
}
