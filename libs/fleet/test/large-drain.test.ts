import { expect, test } from '@jest/globals';
import { advanceDrain } from '#fleet/drain/advance-drain';
import { planDrain } from '#fleet/plan/planner';
import { CORDON } from '#kubefleet/taints';
import { fleetOf, live, NOW, putIn } from '#testing/fleet-of';
import { binding, clusterNames, memberBudget, pickN, placement } from '#testing/objects';

const ALL = clusterNames(30);
const FLEET = [ALL.map((name) => live(name)), live('spare'), placement('web', pickN(1)), binding('web', 'c11')];

/** The clusters whose cordons the first step asks for, and then the second, and so on. */
function cordonsOf(spec: object, ...more: object[]): string[][] {
  const fleet = fleetOf(FLEET, more);
  const drain: any = { metadata: { name: 'd', generation: 1 }, spec: { clusterNames: ALL, ...spec } };
  const steps: string[][] = [];
  for (let step = 0; step < 10; step++) {
    drain.status = advanceDrain(fleet, drain, [], NOW).status;
    const names = drain.status.clusters.filter(({ phase }) => phase === 'Cordoning').map(({ name }) => name);
    putIn(
      fleet,
      names.map((name) => live(name, { taints: [CORDON] })),
    );
    if (names.length > 0) steps.push(names);
  }
  return steps;
}

test('empty clusters that follow each other start together, and none before a cluster that holds a copy', () => {
  expect(cordonsOf({})).toEqual([ALL.slice(0, 10), ['c11']]);
  expect(planDrain(fleetOf(FLEET), { clusterNames: ALL }, NOW).finishes).toBe(true);
});

test('together they take one slot', () => {
  expect(cordonsOf({ maxConcurrentClusters: 2 })).toEqual([ALL]);
  expect(cordonsOf({ maxConcurrentClusters: 2 }, binding('web', 'c12'))).toEqual([ALL.slice(0, 11), ['c12']]);
});

test('member budgets count each of them', () => {
  expect(cordonsOf({}, memberBudget('m', { maxUnavailable: 3 }))).toEqual([['c1', 'c2', 'c3']]);
});

test('a small drain and a rolling upgrade take them one at a time', () => {
  expect(cordonsOf({ clusterNames: ALL.slice(0, 20) }).slice(0, 2)).toEqual([['c1'], ['c2']]);
  expect(cordonsOf({ holdUntilUncordoned: true })).toEqual([['c1']]);
});
