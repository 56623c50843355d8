import type { Kind } from '#api/kind';
import type { ObjectRef } from '#api/object';
import { kindFor, kindsNamed, RESOURCES } from '#services/resource-registry';
import { refFrom } from './arguments.js';

export const KIND_NAMES = RESOURCES.map(({ name }) => name);
export const KIND_HELP = `${KIND_NAMES.join(', ')}; or a singular, a Kubernetes kind or a short name`;

export interface ResourceArg {
  kind: Kind;
  ref: ObjectRef;
}

/** Reads `KIND NAME…`, or `KIND/NAME…` as `-o name` prints them. */
export function parseResourceArgs(kindArg: string, names: readonly string[], namespace?: string): ResourceArg[] {
  const pairs = kindArg.includes('/')
    ? [kindArg, ...names].map((arg) => arg.split(/\/(.*)/s))
    : names.map((name) => [kindArg, name]);
  return pairs.map(([kindName = '', key = '']) => {
    const kinds = kindsNamed(kindName);
    const ref = refFrom(key, namespace);
    return { kind: kindFor(kinds, ref.namespace), ref };
  });
}
