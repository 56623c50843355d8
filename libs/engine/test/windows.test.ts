import { expect, test } from '@jest/globals';
import { decide, recheckTimeOf } from '#engine/decide';
import { snapshotWith } from '#testing/engine-inputs';

/** "open", or when the next window opens. */
function at(time: string, ...windows: [string, number, string?][]) {
  const rules = {
    windows: windows.map(([schedule, durationMinutes, timeZone]) => ({ schedule, durationMinutes, timeZone })),
  };
  const decision = decide(snapshotWith(rules, ['a1', 'a2']), { slot: 'a1', waitUntilMs: Infinity }, Date.parse(time));
  const { code, message } = decision.explanation;
  if (code !== 'OutsideWindow') return decision.action === 'evict' ? 'open' : `${code}: ${message}`;
  const named = /the next opens at (\S+)$/.exec(message)![1]!;
  expect(recheckTimeOf(decision)).toBe(Date.parse(named));
  return named;
}

test.each([
  ['2026-03-06T21:59:59.999Z', '2026-03-06T22:00:00Z'],
  ['2026-03-06T22:00:00.000Z', 'open'],
  ['2026-03-07T01:59:59.999Z', 'open'],
  ['2026-03-07T02:00:00.000Z', '2026-03-09T22:00:00Z'],
])("a Friday night's window at %s", (time, expected) => {
  expect(at(time, ['0 22 * * 1-5', 240])).toBe(expected);
});

test('the nearest of several windows counts', () => {
  expect(at('2026-03-04T12:00:00Z', ['0 22 * * *', 60], ['0 14 * * *', 60])).toBe('2026-03-04T14:00:00Z');
  expect(at('2026-03-04T14:30:00Z', ['0 22 * * *', 60], ['0 14 * * *', 60])).toBe('open');
});

// In Berlin in 2026, 02:00 becomes 03:00 on 29 March, and 03:00 becomes 02:00 on 25 October.
test.each([
  ['in winter', '2026-03-28T12:00:00Z', '0 22 * * *', 60, '2026-03-28T21:00:00Z'],
  ['in summer', '2026-03-29T12:00:00Z', '0 22 * * *', 60, '2026-03-29T20:00:00Z'],
  ['lasts its minutes across the change', '2026-03-29T00:59:00Z', '0 22 * * *', 240, 'open'],
  ['and no longer', '2026-03-29T01:00:00Z', '0 22 * * *', 240, '2026-03-29T20:00:00Z'],
  [
    'in the hour that is skipped, opens as the clocks jump',
    '2026-03-29T00:00:00Z',
    '30 2 * * *',
    10,
    '2026-03-29T01:00:00Z',
  ],
  ['and is then open', '2026-03-29T01:00:00Z', '30 2 * * *', 10, 'open'],
  ['and again at its end', '2026-03-29T01:09:59Z', '30 2 * * *', 10, 'open'],
  ['in the hour that repeats, opens the first time', '2026-10-25T00:35:00Z', '30 2 * * *', 10, 'open'],
  ['and not the second', '2026-10-25T01:35:00Z', '30 2 * * *', 10, '2026-10-26T01:30:00Z'],
])('a window in Berlin %s', (_case, time, schedule, minutes, expected) => {
  expect(at(time, [schedule, minutes, 'Europe/Berlin'])).toBe(expected);
});

test.each([
  ['61 * * * *', undefined, /"61 \* \* \* \*" is not a cron schedule/],
  ['0 0 30 2 *', undefined, /never fires/],
  ['0 0 * * *', 'Mars/Olympus', /"Mars\/Olympus" is not a time zone/],
])('%s in %s closes the budget even while another window is open', (schedule, zone, message) => {
  const said = at('2026-03-04T12:00:00Z', ['* * * * *', 5], [schedule, 5, zone]);
  expect(said).toMatch(/^BudgetMisconfigured/);
  expect(said).toMatch(message);
});

test.each(['2026-03-28T23:00:00Z', '2026-10-24T23:00:00Z'])(
  'around %s, a window is open from the time that was promised',
  (start) => {
    for (const schedule of ['30 2 * * *', '0 3 * * *', '15 * * * *', '*/20 2 * * *']) {
      const window: [string, number, string] = [schedule, 10, 'Europe/Berlin'];
      let promised = '';
      for (let minutes = 0; minutes < 240; minutes += 5) {
        const time = new Date(Date.parse(start) + minutes * 60_000).toISOString().replace('.000', '');
        const said = at(time, window);
        if (promised > time) expect([schedule, time, said]).toEqual([schedule, time, promised]);
        if (promised === time) expect([schedule, time, said]).toEqual([schedule, time, 'open']);
        promised = said === 'open' ? '' : said;
      }
    }
  },
);
