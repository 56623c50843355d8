// Drains, evictions, rollouts, paused agents and restarts, all at once, judged by what serves on the members.
import { afterAll, expect, test } from '@jest/globals';
import { startJudge, type Violation } from './real-fleet/judge.js';
import { EVICTION } from './real-fleet/manifests.js';
import { MINUTES } from './real-fleet/operations.js';
import { startRealFleet, stopAll } from './real-fleet/real-fleet.js';
import { MEMBERS, placeWorkloads, soak } from './real-fleet/soak.js';
import { startUnmoor } from './real-fleet/unmoor.js';

const SEED = Number(process.env.SOAK_SEED ?? 1);
const SOAK_MINUTES = Number(process.env.SOAK_MINUTES ?? 20);
if (!Number.isInteger(SEED)) throw new Error('SOAK_SEED must be a whole number');
if (!(SOAK_MINUTES >= 4)) throw new Error('SOAK_MINUTES must be at least 4, or too little happens to judge');

const stops: (() => unknown)[] = [];
afterAll(() => stopAll(stops));

function tally(words: string[]): Record<string, number> {
  return Object.fromEntries(
    [...new Set(words)].sort().map((word) => [word, words.filter((one) => one === word).length]),
  );
}

test(
  `no removal breaks a budget, and a drained cluster is empty (seed ${SEED}, ${SOAK_MINUTES} minutes)`,
  async () => {
    const onStop = (stop: () => unknown) => stops.push(stop);
    const fleet = await startRealFleet(MEMBERS, onStop);
    const unmoor = await startUnmoor(fleet, onStop);
    const judge = await startJudge(fleet);
    await placeWorkloads(fleet, judge, SEED);
    // An eviction counts once for each code that it was refused with.
    const refusals = new Map<string, string>();
    const grants = new Map<string | undefined, string>();
    await fleet.hub.client.watch(EVICTION, (_, { metadata, status }) => {
      if (status?.claim) grants.set(status.claim.uid, ` (${status.code}: ${status.message})`);
      if (['Waiting', 'Blocked'].includes(status?.phase)) refusals.set(`${metadata.uid} ${status.code}`, status.code);
    });

    const startMs = Date.now();
    const { actions, errors } = await soak(fleet, unmoor, SEED, SOAK_MINUTES * MINUTES);
    const violations = await judge.violations();

    const judged = judge.removals.filter(({ served, onSilentMember }) => served && !onSilentMember);
    const figures = {
      seed: SEED,
      minutes: SOAK_MINUTES,
      actions,
      removals: {
        all: judge.removals.length,
        ofServingCopies: judged.length,
        thatLeftNoneToSpare: judged.filter(({ left, required }) => required > 0 && left.length === required).length,
        onSilentMembers: judge.removals.filter(({ onSilentMember }) => onSilentMember).length,
        withANamespace: judged.filter(({ carrier }) => carrier).length,
      },
      refusals: tally([...refusals.values()]),
      clusters: {
        drained: judge.emptied().length,
        failed: judge.phases.filter(({ phase }) => phase === 'Failed').length,
      },
      violations: tally(violations.map(({ rule }) => rule)),
    };
    process.stderr.write(`${JSON.stringify(figures, null, 2)}\n`);

    const describe = ({ atMs, message, bindingUid }: Violation) =>
      `at ${Math.round((atMs - startMs) / 1000)} s, ${message}${grants.get(bindingUid) ?? ''}`;
    expect(violations.map(describe)).toEqual([]);
    expect(errors).toEqual([]);
    unmoor.checkRunning();

    // A controller that refused everything would break no budget either.
    expect(figures.removals.ofServingCopies).toBeGreaterThanOrEqual(2 * SOAK_MINUTES);
    expect(figures.removals.thatLeftNoneToSpare).toBeGreaterThanOrEqual(SOAK_MINUTES);
    expect(figures.refusals.BudgetExhausted).toBeGreaterThanOrEqual(SOAK_MINUTES);
    expect(figures.clusters.drained).toBeGreaterThanOrEqual(SOAK_MINUTES / 4);
    expect(Object.keys(actions)).toEqual(
      expect.arrayContaining([
        'drain',
        'rolling drain',
        'eviction',
        'rollout',
        'paused agent',
        'restart of unmoor by SIGKILL',
        'restart of unmoor by SIGTERM',
        'restart of the hub agent',
      ]),
    );
  },
  (SOAK_MINUTES + 10) * MINUTES,
);
