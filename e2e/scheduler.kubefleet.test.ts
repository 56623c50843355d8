// unmoor's picks against those of KubeFleet's own hub agent. docs/scheduler.md describes the method.
import { writeFileSync } from 'node:fs';
import { afterAll, expect, test } from '@jest/globals';
import { agreementOf, expectCoverage, type Trial } from './scheduler/agreement.js';
import { fleetCaseOf } from './scheduler/fleets.js';
import { startScheduler } from './scheduler/hub.js';

const FLEETS = 200;
const FIRST_SEED = Number(process.env.SCHEDULER_SEED ?? 1);
const RECORDING = new URL('../libs/testing/src/recordings/scheduler-picks.json', import.meta.url);
const stops: (() => unknown)[] = [];

afterAll(async () => {
  for (const stop of stops.reverse()) await stop();
});

test(
  'the hub agent picks what unmoor predicts, at first and after an eviction',
  async () => {
    const scheduler = await startScheduler((stop) => stops.push(stop));
    const trials: Trial[] = [];
    for (let seed = FIRST_SEED; seed < FIRST_SEED + FLEETS; seed++) trials.push(await scheduler.run(fleetCaseOf(seed)));
    if (process.env.RECORD_SCHEDULER)
      writeFileSync(RECORDING, `[\n${trials.map((trial) => JSON.stringify(trial)).join(',\n')}\n]\n`);

    const { figures, misses, fitMisses } = agreementOf(trials);
    console.log(JSON.stringify({ ...figures, misses }));
    expect(fitMisses).toEqual([]);
    expect(figures.samePicks / figures.picks).toBeGreaterThanOrEqual(0.98);
    expectCoverage(trials);
  },
  15 * 60_000,
);
