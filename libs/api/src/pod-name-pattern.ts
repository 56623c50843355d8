// Users' expressions run on RE2, which takes time linear in the name.
import { createRequire } from 'node:module';
import type * as Re2 from 're2js';
import { messageOf } from './errors.js';

// Loaded on first use, since every command that knows our kinds would otherwise pay for it.
const compile = (pattern: string): Re2.RE2JS =>
  (createRequire(import.meta.url)('re2js') as typeof Re2).RE2JS.compile(pattern);

/** Nested repeats multiply, and the time to match grows with the program. */
const MAX_INSTRUCTIONS = 1000;

export function validatePodNamePattern(pattern: string): string | undefined {
  try {
    const expression = compile(pattern);
    if (expression.programSize() > MAX_INSTRUCTIONS) return 'podNameRegex is too complex; use smaller repeat counts';
    if (expression.groupCount() === 1) return undefined;
    return 'podNameRegex needs exactly one capturing group, as in "ingester-zone-[a-z]-([0-9]+)"; write others as (?:…)';
  } catch (error) {
    return `podNameRegex is not an RE2 expression: ${messageOf(error)}`;
  }
}

/** Returns a function that gives the captured text if the pattern matches a whole name. Validate the pattern first. */
export function groupReaderOf(pattern: string): (name: string) => string | undefined {
  const expression = compile(pattern);
  return (name) => {
    const matcher = expression.matcher(name);
    return matcher.matches() ? (matcher.group(1) ?? undefined) : undefined;
  };
}
