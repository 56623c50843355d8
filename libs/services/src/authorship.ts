import { isDeepStrictEqual } from 'node:util';
import type { User } from './user.js';

export interface RequestSpec {
  requestedBy?: string;
  force?: boolean;
}

/** The name that the client claims counts only if the user was not authenticated. */
export function authorOf(user: User, claimed = user.name): string {
  return user.verified ? user.name : claimed;
}

/** Sets `requestedBy` in the spec of an eviction or a drain. `before` is the spec that this one replaces. */
export function withAuthor(spec: RequestSpec, before: RequestSpec | undefined, user: User): RequestSpec {
  const { requestedBy: claimed, ...request } = spec;
  const by = (requestedBy: string | undefined): RequestSpec =>
    requestedBy === undefined ? request : { ...request, requestedBy };
  if (!before) return by(authorOf(user, claimed));

  const { requestedBy: previousAuthor, ...requestBefore } = before;
  // Whoever edits a forced request is recorded as its author from then on.
  if (spec.force && !isDeepStrictEqual(requestBefore, request)) return by(user.name);
  return by(previousAuthor);
}
