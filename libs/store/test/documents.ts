import { expect } from '@jest/globals';
import type { Reason } from '#api/errors';
import type { Document } from '#api/operations';
import { kindOf } from '#testing/put';

export function documents(...manifests: any[]): Document[] {
  return manifests.map((object, index) => ({ kind: kindOf(object), object, source: `in.yaml, document ${index + 1}` }));
}

/** For `rejects.toMatchObject`. */
export function failure(reason: Reason, words: string | RegExp = '') {
  return { reason, message: typeof words === 'string' ? expect.stringContaining(words) : expect.stringMatching(words) };
}
