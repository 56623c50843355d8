import { timestamp } from '#api/object';

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const PART = /(\d{1,9}(?:\.\d{1,3})?)(ms|[dhms])/g;

export const DURATION_FORMS = 'a duration such as 90s, 10m, 1h30m or 7d';

/** A bare number is refused, since nobody agrees on its unit. Zero needs none. */
export function durationMs(text: string): number | undefined {
  if (text === '0') return 0;
  if (text === '' || text.replace(PART, '') !== '') return undefined;
  const parts = [...text.matchAll(PART)].map(
    ([, count, unit]) => Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS],
  );
  return Math.round(parts.reduce((sum, part) => sum + part));
}

export const SINCE_FORMS = `${DURATION_FORMS}, or a time such as 2026-01-31T22:00:00Z`;

/** A duration back from now, a date in UTC, or a time with its offset, as an RFC 3339 time. */
export function sinceTime(text: string, nowMs: number): string | undefined {
  const agoMs = durationMs(text);
  if (agoMs !== undefined) return timestamp(Math.max(0, nowMs - agoMs));
  const ms = /^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[-+]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : NaN;
  return Number.isNaN(ms) ? undefined : timestamp(ms);
}
