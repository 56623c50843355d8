// A ValidatingWebhookConfiguration can set no header, so a member proves who it is by the path that it calls.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { ApiError } from '#api/errors';
import { readFlagFile } from '../config/flag-file.js';

const MIN_SECRET_LENGTH = 32;

/** One secret a line. Every one is accepted and the first is handed out, so that they can be rotated. */
export async function readSecrets(path: string): Promise<[string, ...string[]]> {
  const [first, ...rest] = (await readFlagFile('--webhook-secret-file', path)).toString().split(/\s+/).filter(Boolean);
  if (first === undefined || [first, ...rest].some(({ length }) => length < MIN_SECRET_LENGTH)) {
    const fix = 'make one with: openssl rand -hex 32';
    throw new ApiError(
      'Invalid',
      `each secret in --webhook-secret-file needs at least ${MIN_SECRET_LENGTH} characters; ${fix}`,
    );
  }
  return [first, ...rest];
}

export function pathOf(secret: string, cluster: string): string {
  return `/evictions/${cluster}/${createHmac('sha256', secret).update(`pods/eviction ${cluster}`).digest('hex')}`;
}

/** The member that the path was made for. */
export function clusterOfPath(secrets: readonly string[], path: string): string | undefined {
  const cluster = /^\/evictions\/([-a-z0-9.]{1,253})\/[0-9a-f]{64}$/.exec(path)?.[1];
  if (cluster === undefined) return undefined;
  return secrets.some((secret) => timingSafeEqual(Buffer.from(pathOf(secret, cluster)), Buffer.from(path)))
    ? cluster
    : undefined;
}
