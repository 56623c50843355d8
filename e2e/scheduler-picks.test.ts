// Replays what KubeFleet's hub agent picked when scheduler.kubefleet.test.ts last recorded it.
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { agreementOf, expectCoverage } from './scheduler/agreement.js';

const trials = JSON.parse(
  readFileSync(new URL('../libs/testing/src/recordings/scheduler-picks.json', import.meta.url), 'utf8'),
);

test('unmoor predicts every recorded pick, and every case in which no cluster fits', () => {
  expect(agreementOf(trials).misses).toEqual([]);
});

test('the recorded fleets use every policy field, and often have no room', () => {
  expectCoverage(trials);
});
