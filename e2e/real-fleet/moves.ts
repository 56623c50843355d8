// Places an app, moves one of its copies up to a step, and checks how the move ends.
import { expect } from '@jest/globals';
import { budget, eviction, placement } from '#testing/objects';
import type { Breakpoints, Step } from './breakpoints.js';
import type { Judge } from './judge.js';
import { conditionOf, LEDGER, REPLACEMENT_LABEL, workload } from './manifests.js';
import { bindingOn, bindingsOf, settled, settledOnAny, soon } from './operations.js';
import type { RealFleet } from './real-fleet.js';

const QUICK = { startMs: 1000, stopMs: 1000 };

export type Moves = ReturnType<typeof movesOn>;
export type App = Awaited<ReturnType<Moves['place']>>;
export type HeldMove = Awaited<ReturnType<Moves['moveUpTo']>>;

export function movesOn(fleet: RealFleet, judge: Judge, breakpoints: Breakpoints) {
  const hub = fleet.hub.client;
  const created: any[] = [];

  async function create(...manifests: any[]) {
    created.push(...manifests);
    await hub.create(...manifests);
  }

  const ledgerOf = async (key: string) => (await hub.list(LEDGER)).find(({ spec }) => spec.placement === key)?.spec;

  /** Waits until the placement serves on as many members as it asks for. By default its budget requires them all. */
  async function place(key: string, policy: any, rules: object = { minAvailable: '100%' }) {
    await create(...workload(key, policy, QUICK), budget(key, rules));
    judge.require(key, policy.numberOfClusters);
    const members = await settledOnAny(fleet, key, policy.numberOfClusters);
    const sinceMs = Date.now();
    return { key, members, sinceMs, fewestServing: () => fleet.witness.fewestServing(key, sinceMs) };
  }

  /** The eviction's status, once it meets the condition. By default, once it is final. */
  const statusOf = (filed: any, holds = (status: any) => /Evicted|Blocked|Invalid/.test(status.phase)) =>
    soon(async () => {
      const { status } = await hub.get(filed);
      if (status && holds(status)) return status;
      throw new Error(`the eviction ${filed.metadata.name} still says ${JSON.stringify(status)}`);
    });

  /** Starts a move of the app's copy on its first member, and waits until that is held at the step. */
  async function moveUpTo(step: Step, app: { key: string; members: string[] }, spec: object = {}) {
    const { key } = app;
    const from = app.members[0]!;
    const filed = eviction(key, from, { requireReplacement: true, waitSeconds: 900, ...spec });
    breakpoints.hold(key, step);
    await create(filed);
    const record = await soon(async () => {
      const { replacement } = (await ledgerOf(key)) ?? {};
      const isStarting = fleet.witness.copies(key)[replacement?.clusterName]?.state === 'Starting';
      if (replacement && (step === 'created' ? isStarting : breakpoints.isReached(key))) return replacement;
      throw new Error(`${key} has not reached the step ${step}: ${JSON.stringify((await hub.get(filed)).status)}`);
    });
    return { step, filed, from, to: record.clusterName as string, bindingName: record.bindingName as string };
  }

  /** Waits until the scheduler has reported on the placement's latest spec. */
  const scheduled = (key: string) =>
    soon(
      async () => conditionOf(await hub.get(placement(key)), 'ClusterResourcePlacementScheduled')?.status === 'True',
    );

  /** Waits until KubeFleet has unscheduled the binding, or anyone has deleted it. */
  const dropped = (key: string, bindingName: string) =>
    soon(async () =>
      (await bindingsOf(fleet, key)).every(
        ({ metadata, spec }) =>
          metadata.name !== bindingName || metadata.deletionTimestamp || spec.state === 'Unscheduled',
      ),
    );

  /** Waits until the placement has one binding and one copy on each of these members, and nothing else of a move is left. */
  async function endsOn(key: string, members: string[], version?: string) {
    await soon(async () => {
      const ledger = await ledgerOf(key);
      expect({ key, record: ledger?.replacement, reservations: ledger?.reservations }).toEqual({ key });
    });
    await settled(fleet, key, members, version);
    await soon(async () => {
      const labels = await Promise.all(
        members.map(async (each) => (await bindingOn(fleet, key, each)).metadata.labels),
      );
      expect(labels.filter((each) => REPLACEMENT_LABEL in each)).toEqual([]);
    });
  }

  /** What the judge holds against unmoor's deletes of the placement's bindings. */
  const violationsOf = async (key: string) =>
    (await judge.violations()).map(({ message }) => message).filter((message) => message.startsWith(`${key} `));

  /** Deletes what has been created. The hub has no controller to finish deleting a namespace, so those stay. */
  async function cleanUp() {
    for (const manifest of created.splice(0).reverse()) {
      breakpoints.release(manifest.metadata.name);
      if (manifest.kind !== 'Namespace') await hub.delete(manifest);
    }
  }

  return { create, place, statusOf, moveUpTo, scheduled, dropped, endsOn, violationsOf, cleanUp };
}
