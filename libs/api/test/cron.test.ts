import { expect, test } from '@jest/globals';
import { nextFiring } from '#api/cron';

test.each([
  ['0 22 * * *', undefined, '2026-03-04T21:59:59Z', '2026-03-04T22:00:00Z'],
  ['0 22 * * *', undefined, '2026-03-04T22:00:00Z', '2026-03-05T22:00:00Z'],
  ['0 22 * * MON-FRI', undefined, '2026-03-07T00:00:00Z', '2026-03-09T22:00:00Z'],
  ['0/15 * * * *', undefined, '2026-03-04T21:16:00Z', '2026-03-04T21:30:00Z'],
  ['50/5 * * * *', undefined, '2026-03-04T21:56:00Z', '2026-03-04T22:50:00Z'],
  ['0 1/6,3 * * *', undefined, '2026-03-04T03:00:00Z', '2026-03-04T07:00:00Z'],
  ['0 0 2/10 * *', undefined, '2026-03-04T00:00:00Z', '2026-03-12T00:00:00Z'],
  ['0 0 1 FEB/3 *', undefined, '2026-03-04T00:00:00Z', '2026-05-01T00:00:00Z'],
  // A CronJob's week ends on Saturday, so this is Monday, Wednesday and Friday, and not Sunday.
  ['0 0 * * 1/2', undefined, '2026-03-06T12:00:00Z', '2026-03-09T00:00:00Z'],
  ['0 0 29 2 *', undefined, '2026-03-04T00:00:00Z', '2028-02-29T00:00:00Z'],
  ['0 9 * * *', 'Asia/Kolkata', '2026-03-04T00:00:00Z', '2026-03-04T03:30:00Z'],
  // This is during the second 02:00 to 03:00 of the night on which Berlin's clocks go back.
  ['30 2 * * *', 'Europe/Berlin', '2026-10-25T01:10:00Z', '2026-10-26T01:30:00Z'],
])('"%s" in %s, after %s, fires at %s', (schedule, timeZone, after, expected) => {
  expect(nextFiring({ schedule, timeZone }, Date.parse(after))).toBe(Date.parse(expected));
});

test.each([
  ['61 * * * *', undefined, 'is not a cron schedule'],
  ['0 0 0 * * *', undefined, 'is not a cron schedule'],
  ['0 0 30 2 *', undefined, 'never fires'],
  ['0 0 * * *', 'Mars/Olympus', 'is not a time zone'],
])('"%s" in %s %s', (schedule, timeZone, error) => {
  expect(nextFiring({ schedule, timeZone }, Date.UTC(2026, 0))).toEqual({ error: expect.stringContaining(error) });
});
