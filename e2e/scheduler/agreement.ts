// Compares what KubeFleet's hub agent picked with what unmoor predicts from the same input.
import { expect } from '@jest/globals';
import { candidatesFor } from '#kubefleet/scheduler/candidates';
import { pickClusters } from '#kubefleet/scheduler/picks';
import { CORDON, tolerates } from '#kubefleet/taints';
import { fleetOf, NOW } from '#testing/fleet-of';
import { binding } from '#testing/objects';
import { HOLD, memberManifest, placementManifest, type FleetCase } from './fleets.js';

export interface Outcome {
  /** Where the hub agent first placed it. */
  first: string[];
  /** The hub agent logged that it could not run the policy. */
  failed?: true;
  /** What it picked once the binding on the cordoned cluster was deleted. Unset if there was none. */
  next?: string[];
  /** The deleted binding was still there, held by a finalizer. */
  lingers?: true;
  /** A cluster whose binding was marked Unscheduled just before. */
  unscheduled?: string;
}

export interface Trial extends FleetCase {
  cordoned?: string;
  outcomes: Record<string, Outcome>;
}

function comparisonsOf({ members, policies, cordoned, outcomes }: Trial) {
  return Object.entries(outcomes).flatMap(([key, { first, failed, next, lingers, unscheduled }]) => {
    const policy = policies[key];
    const before = [members.map((each) => memberManifest(each, NOW)), placementManifest(key, policy)];
    const predict = (...manifests: any[]) => {
      const fleet = fleetOf(before, manifests);
      return pickClusters(fleet, fleet.placements.get(key)!, NOW);
    };
    const wanted = policy?.numberOfClusters;
    const compared = [{ key, step: 'first', theirs: first, ours: predict(), wanted, failed }];
    if (!next) return compared;

    const kept = first.filter((name) => name !== cordoned && name !== unscheduled);
    const others = first
      .filter((name) => name !== cordoned)
      .map((name) => binding(key, name, { state: name === unscheduled ? 'Unscheduled' : 'Scheduled' }));
    const target = members.find(({ name }) => name === cordoned)!;
    const taints = [...new Set([...(target.taints ?? []), `${CORDON.key}=${CORDON.value}`])];
    const deleting = { deletionTimestamp: new Date(NOW).toISOString(), finalizers: [HOLD] };
    const ours = predict(
      memberManifest({ ...target, taints }, NOW),
      others,
      lingers ? binding(key, target.name, deleting) : [],
    );
    const lacking = wanted && wanted - kept.length;
    compared.push({ key, step: 'replacement', theirs: next, ours, wanted: lacking, failed });

    // The last-copy guard asks the same question beforehand, of the fleet as it still is.
    if (wanted && !tolerates(policy.tolerations, CORDON)) {
      const fleet = fleetOf(before, others, binding(key, target.name));
      const staying = fleet.bindings.by('placement', key).filter(({ slot }) => slot !== cordoned);
      const question = { staying, excluded: new Set([target.name]), count: lacking };
      const { picks, whyNoMore } = candidatesFor(fleet, fleet.placements.get(key)!, question, NOW);
      expect({ key, picks, explained: whyNoMore !== undefined }).toEqual({
        key,
        picks: ours,
        explained: ours.length < lacking,
      });
    }
    return compared;
  });
}

export function agreementOf(trials: Trial[]) {
  const all = trials.flatMap(comparisonsOf);
  const sum = (count: (each: (typeof all)[number]) => number | boolean | undefined) =>
    all.reduce((total, each) => total + Number(count(each) ?? 0), 0);
  const misses = all.filter(({ ours, theirs }) => ours.toSorted().join() !== theirs.toSorted().join());
  return {
    misses,
    /** One side found a cluster where the other found that none fits. */
    fitMisses: misses.filter(({ ours, theirs }) => ours.length !== theirs.length),
    figures: {
      fleets: trials.length,
      firstSchedulings: sum(({ step }) => step === 'first'),
      replacements: sum(({ step }) => step === 'replacement'),
      picks: sum(({ theirs }) => theirs.length),
      samePicks: sum(({ ours, theirs }) => theirs.filter((name) => ours.includes(name)).length),
      noFitFirst: sum(({ step, theirs, wanted = 1 }) => step === 'first' && theirs.length < wanted),
      noFitReplacement: sum(({ step, theirs, wanted = 1 }) => step === 'replacement' && theirs.length < wanted),
      schedulerErrors: sum(({ failed }) => failed),
    },
  };
}

/** Each must occur in the JSON of several fleets. */
const FEATURES = [
  ...['PickN', 'PickAll', 'PickFixed', 'DoNotSchedule', 'ScheduleAnyway', 'Ascending', 'Descending'],
  ...['In', 'NotIn', 'Exists', 'DoesNotExist', 'Equal', 'Eq', 'Ne', 'Gt', 'Ge', 'Lt', 'Le'],
  ...['matchLabels', 'propertySelector', 'propertySorter', 'tolerations', 'effect', 'taints', 'clusterNames'],
  ...['requiredDuringSchedulingIgnoredDuringExecution', 'preferredDuringSchedulingIgnoredDuringExecution'],
  ...['silent', 'unhealthy', 'wobbling', 'notJoined', 'noAgent', 'leaving', 'collects', 'namespaces', 'cheap'],
  ...['total-cpu', 'available-cpu', 'allocatable-memory'].map((name) => `resources.kubernetes-fleet.io/${name}`),
  ...['lingers', 'unscheduled', 'failed'],
]
  .map((word) => `"${word}"`)
  .concat('"maxSkew":2', '"weight":-', '"weight":0', '"app/');

/** Agreement proves little unless the fleets use every field, and often have no room. */
export function expectCoverage(trials: Trial[]): void {
  const texts = trials.map((trial) => JSON.stringify(trial));
  expect(FEATURES.filter((feature) => texts.filter((text) => text.includes(feature)).length < 10)).toEqual([]);
  const { fleets, replacements, picks, noFitFirst, noFitReplacement } = agreementOf(trials).figures;
  expect(fleets).toBeGreaterThanOrEqual(200);
  expect(replacements).toBeGreaterThan(200);
  expect(picks).toBeGreaterThan(600);
  expect(Math.min(noFitFirst, noFitReplacement)).toBeGreaterThan(60);
}
