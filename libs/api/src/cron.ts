import { Cron } from 'croner';
import { messageOf } from './errors.js';

interface Schedule {
  schedule: string;
  timeZone?: string;
}

export function validateTimeZone(timeZone: string): string | undefined {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return undefined;
  } catch {
    return `"${timeZone}" is not a time zone; use an IANA name such as Europe/Berlin`;
  }
}

/** The first firing strictly after `afterMs`, or why there is none. */
export function nextFiring({ schedule, timeZone = 'UTC' }: Schedule, afterMs: number): number | { error: string } {
  const zoneError = validateTimeZone(timeZone);
  if (zoneError) return { error: zoneError };
  try {
    // `sloppyRanges` reads "0/15" as a CronJob does: from 0, in steps of 15.
    const cron = new Cron(schedule, { timezone: timeZone, mode: '5-part', sloppyRanges: true });
    let next = cron.nextRun(new Date(afterMs));
    // In the hour that repeats when clocks go back, the library can answer with that hour's first pass.
    while (next && next.getTime() <= afterMs) next = cron.nextRun(next);
    return next?.getTime() ?? { error: `the schedule "${schedule}" never fires` };
  } catch (error) {
    return { error: `"${schedule}" is not a cron schedule (${messageOf(error).replace(/^CronPattern: /, '')})` };
  }
}
