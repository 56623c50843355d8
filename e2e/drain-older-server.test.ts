import { expect, test } from '@jest/globals';
import { ApiError } from '#api/errors';
import { findOrCreateDrain } from '../apps/cli/src/drain/find-or-create.js';

/** It refuses the field in the words of the release that had no TTL. */
const olderServer: any = {
  list: () => Promise.reject(new ApiError('Forbidden', 'no')),
  create: (_kind, drain) =>
    drain.spec.ttlSecondsAfterFinished === undefined
      ? Promise.resolve(drain)
      : Promise.reject(new ApiError('Invalid', 'spec.ttlSecondsAfterFinished is not a field')),
};
const scope = { clusterNames: ['c1'] };

test('a server that knows no TTL gets a drain without the default one, but not without one that was asked for', async () => {
  expect((await findOrCreateDrain(olderServer, { scope })).drain.spec).toEqual(scope);
  await expect(findOrCreateDrain(olderServer, { scope, ttl: 5000 })).rejects.toThrow('ttlSecondsAfterFinished');
});
