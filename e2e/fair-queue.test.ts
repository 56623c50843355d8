import { expect, test } from '@jest/globals';
import { FairQueue } from '#hub/workers/fair-queue';

test('users take turns, one task at a time, and a task that is aborted or fails holds nobody up', async () => {
  const [queue, log, aborted] = [new FairQueue(), [] as string[], new AbortController()];
  const run = (name: string, { signal } = new AbortController()) =>
    queue.run(name[0]!, signal, async () => {
      log.push(name);
      await new Promise(setImmediate);
      log.push('end');
      if (name === 'b1') throw new Error('failed');
    });
  const all = Promise.allSettled([run('a1'), run('a2'), run('a3'), run('c1', aborted), run('b1'), run('b2')]);
  aborted.abort();
  expect((await all).map(({ status }) => status[0]).join('')).toBe('fffrrf');
  await run('c2');
  expect(log).toEqual(['a1', 'b1', 'a2', 'b2', 'a3', 'c2'].flatMap((name) => [name, 'end']));
});
