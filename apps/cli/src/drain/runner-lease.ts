// Only one process at a time runs a drain's commands: two would upgrade each cluster twice.
import { randomBytes } from 'node:crypto';
import { existsSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { noteOn, NOTES } from '#api/drain-notes';
import { ApiError } from '#api/errors';
import type { Hub } from '#controllers/desk/hub';
import { sleep } from '#controllers/runtime';
import { RUNTIME } from '../runtime.js';
import { amend, type Amendment } from './amend.js';
import type { Drain } from './drain.js';

const RENEW_MS = 4000;
const LAPSE_MS = 20_000;
const LOOK_MS = 500;

/** Two containers may share a host name and still not see each other's processes. */
const MACHINE = hostname() + (existsSync('/proc/self/ns/pid') ? `/${readlinkSync('/proc/self/ns/pid')}` : '');
/** A lease reads "PID MACHINE NONCE BEAT". */
const SELF = `${process.pid} ${MACHINE} ${randomBytes(4).toString('hex')}`;

export function holdsLease(drain: Drain): boolean {
  return noteOn(drain, 'runner')?.startsWith(`${SELF} `) ?? false;
}

function holderOf(lease: string): string {
  const [pid = '', host = ''] = lease.split(' ');
  return `process ${pid} on ${host.replace(/\/.*/, '')}`;
}

/** On its own machine a killed run need not be waited out. */
function isKnownDead(lease: string): boolean {
  const [pid = '', host] = lease.split(' ');
  if (host !== MACHINE || !/^[1-9]\d{0,8}$/.test(pid)) return false;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** Waits out the lease of a run that has gone silent, and refuses if its run is alive. Gives up on abort. */
export async function takeLease(
  hub: Hub,
  found: Drain,
  say: (line: string) => void,
  signal: AbortSignal,
): Promise<Drain> {
  const [first, sinceMs] = [noteOn(found, 'runner'), performance.now()];
  for (let looks = 0; ; looks++) {
    const drain = await amend(hub, found, (current) => {
      const lease = noteOn(current, 'runner');
      const lapsed = lease === first && performance.now() - sinceMs > LAPSE_MS;
      if (!lease || lapsed || holdsLease(current) || isKnownDead(lease))
        return { notes: { [NOTES.runner]: `${SELF} 0` } };
      if (lease === first) return {};
      const busy = `${holderOf(lease)} is running the commands of drain ${found.metadata.name}`;
      throw new ApiError('AlreadyExists', `${busy}; stop it first, or leave --exec out to watch`);
    });
    if (holdsLease(drain) || signal.aborted) return drain;
    if (looks === 0)
      say(`Waiting up to ${LAPSE_MS / 1000}s to see whether ${holderOf(first ?? '')} still runs the commands.`);
    await sleep(RUNTIME, LOOK_MS, signal);
  }
}

/** Renews the lease until abort, and then hands it back. It lapses by itself if that fails. */
export async function keepLease(hub: Hub, drain: Drain, signal: AbortSignal): Promise<void> {
  for (let beat = 1; ; beat++) {
    await sleep(RUNTIME, RENEW_MS, signal);
    const lease = signal.aborted ? undefined : `${SELF} ${beat}`;
    const renewal = (current: Drain): Amendment => (holdsLease(current) ? { notes: { [NOTES.runner]: lease } } : {});
    await amend(hub, drain, renewal, RENEW_MS).catch(() => undefined);
    if (!lease) return;
  }
}
