import { expect } from '@jest/globals';

/** Any text that matches. */
export const said = (pattern: RegExp) => expect.stringMatching(pattern);
