import { ApiError } from '#api/errors';
import type { Kind } from '#api/kind';
import { groupOf, type ObjectRef } from '#api/object';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'force';

export interface Action extends Partial<ObjectRef> {
  verb: Verb;
  kind: Kind;
}

export interface User {
  readonly name: string;
  /** The user was authenticated, so their name replaces any `requestedBy` that they wrote. */
  readonly verified: boolean;
  /** Absent where the user may do all that the store itself allows. */
  readonly can?: (action: Action) => Promise<boolean>;
  /** The same for a non-resource URL, such as /metrics. */
  readonly canGet?: (path: string) => Promise<boolean>;
}

/** Returns who holds a token, or `undefined` if nobody does. */
export type Authenticator = (token: string) => Promise<User | undefined>;

export async function can(user: User, action: Action): Promise<boolean> {
  return user.can?.(action) ?? true;
}

/** Asks about one action at a time, so that a long list cannot flood the API server. */
export async function canAny(user: User, actions: readonly Action[]): Promise<boolean> {
  for (const action of actions) if (await can(user, action)) return true;
  return false;
}

export async function authorize(user: User, action: Action): Promise<void> {
  if (!(await can(user, action))) throw forbidden(user, action);
}

export function forbidden(user: User, { verb, kind, name, namespace }: Action): ApiError {
  const target = `${kind.plural}.${groupOf(kind)}${name ? ` "${name}"` : ''}${namespace ? ` in ${namespace}` : ''}`;
  return new ApiError('Forbidden', `${user.name} may not ${verb} ${target}; RBAC must grant the verb "${verb}" on it`);
}
