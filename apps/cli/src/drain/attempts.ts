// A drain that has failed stays failed, and is the record of what was done. Trying again files another after it.
import { createHash } from 'node:crypto';
import { ApiError, unless } from '#api/errors';
import { DRAIN, typeOf } from '#api/kind';
import type { DrainSpec } from '#api/kinds/drain';
import { plain, type ObjectMeta } from '#api/object';
import type { Hub } from '#controllers/desk/hub';
import type { Drain } from './drain.js';

const MAX_ATTEMPTS = 100;

/** Made from the failed drain's UID, so that every run finds the same one, and none finds that of a namesake. */
export function retryNameOf(name: string, failed: Drain): string {
  const digest = createHash('sha256').update(failed.metadata.uid).digest('hex').slice(0, 8);
  return `${name.slice(0, 230).replace(/[.-]+$/, '')}-retry-${digest}`;
}

/** The drain of that name, and then each retry of it. */
export async function attemptsOf(hub: Hub, name: string): Promise<Drain[]> {
  const attempts: Drain[] = [];
  for (let drain = await hub.get(DRAIN, { name }); drain;) {
    attempts.push(drain);
    drain = drain.status?.phase === 'Failed' ? await hub.get(DRAIN, { name: retryNameOf(name, drain) }) : undefined;
  }
  return attempts;
}

export function requireRoomForRetry(name: string, attempts: readonly Drain[]): void {
  if (attempts.length < MAX_ATTEMPTS) return;
  throw new ApiError('Invalid', `drain ${name} has failed ${MAX_ATTEMPTS} times; drain the rest under another --name`);
}

/** Undefined if another run has just filed one of that name. */
export function file(hub: Hub, metadata: Partial<ObjectMeta>, spec: DrainSpec): Promise<Drain | undefined> {
  const drain = plain({ ...typeOf(DRAIN), metadata: metadata as ObjectMeta, spec });
  return unless(hub.create(DRAIN, drain), 'AlreadyExists');
}
