import type { Registry } from 'prom-client';
import type { Manager } from '#controllers/manager';
import type { MemberDirectory } from '#pods/members/member-directory';
import type { Runtime } from '#runtime/runtime';
import type { UserLimits } from '../limits/user-limits.js';

export interface MetricsContext {
  readonly registry: Registry;
  readonly manager: Manager;
  readonly members?: MemberDirectory;
  readonly limits: UserLimits;
  readonly isReady: () => Promise<boolean>;
  readonly runtime: Runtime;
  readonly signal: AbortSignal;
}

export function secondsSince(runtime: Runtime, time: string): number {
  return Math.max(0, (runtime.now() - Date.parse(time)) / 1000);
}
