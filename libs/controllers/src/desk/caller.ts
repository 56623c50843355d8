import { ApiError } from '#api/errors';
import { groupOf, type Kind } from '#api/kind';
import type { ObjectRef } from '#api/object';

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'force';

export interface Action extends Partial<ObjectRef> {
  verb: Verb;
  kind: Kind;
}

export interface Caller {
  readonly name: string;
  /** The name was proved, so it replaces any `requestedBy` that the caller wrote. */
  readonly verified: boolean;
  /** Absent where the caller may do all that the store itself allows. */
  readonly may?: (action: Action) => Promise<boolean>;
  /** The same, for a path that is no object's. */
  readonly mayGet?: (path: string) => Promise<boolean>;
}

export async function may(caller: Caller, action: Action): Promise<boolean> {
  return caller.may?.(action) ?? true;
}

export async function permit(caller: Caller, action: Action): Promise<void> {
  if (await may(caller, action)) return;
  const { verb, kind, name, namespace } = action;
  const target = `${kind.plural}.${groupOf(kind)}${name ? ` "${name}"` : ''}${namespace ? ` in ${namespace}` : ''}`;
  throw new ApiError('Forbidden', `${caller.name} may not ${verb} ${target}; RBAC must grant the verb "${verb}" on it`);
}
