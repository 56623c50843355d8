// What happens when time passes and nothing else does.
import { expect, test } from '@jest/globals';
import { DRAIN, EVICTION } from '#api/kind';
import { available, binding, budget, drain, eviction } from '#testing/objects';
import { START_MS } from '#testing/timeline';
import { scripted } from './scripted.js';

test('a copy counts only after minReadySeconds, with no event to say so', async () => {
  const { put, pass, start, statusOf } = await scripted({ maxUnavailable: 1, minReadySeconds: 20 });
  await put(binding('web', 'c3', { conditions: available(new Date(START_MS).toISOString()) }));
  await start();
  await put(eviction('web', 'c1', { name: 'e', waitSeconds: 3600 }));
  await pass(18);
  expect(statusOf(EVICTION, 'e')).toMatchObject({
    phase: 'Waiting',
    message: expect.stringContaining('c3 is not yet available for 20s'),
  });
  await pass(3);
  expect(statusOf(EVICTION, 'e').phase).toBe('Evicted');
});

test("a pause does not count towards a drain's timeout", async () => {
  const { store, put, pass, start, statusOf } = await scripted({ maxUnavailable: 0 });
  const phaseAfter = async (seconds: number, paused: boolean) => {
    await store.patch(DRAIN, { name: 'd' }, { spec: { paused } });
    await pass(seconds);
    return statusOf(DRAIN, 'd').phase;
  };
  await start();
  await put(drain('d', { clusterNames: ['c1'], timeoutSeconds: 30 }));
  expect([await phaseAfter(5, false), await phaseAfter(60, true), await phaseAfter(15, false)]).toEqual([
    'Draining',
    'Paused',
    'Draining',
  ]);
  await put(budget('web', { maxUnavailable: 1 }));
  expect(await phaseAfter(5, false)).toBe('Drained');
});
