import type { Kind } from '#api/kind';
import type { ObjectRef } from '#api/object';
import { kindFor, kindsNamed, RESOURCES } from '#controllers/desk/resources';
import { refFrom } from './arguments.js';

export const KIND_NAMES = RESOURCES.map(({ name }) => name);
export const KIND_HELP = `${KIND_NAMES.join(', ')}; or a singular, a Kubernetes kind or a short name`;

export interface Target {
  kind: Kind;
  ref: ObjectRef;
}

/** Reads `KIND NAME…`, or `KIND/NAME…` as `-o name` prints them. */
export function targetsOf(word: string, names: readonly string[], namespace: string | undefined): Target[] {
  const pairs = word.includes('/')
    ? [word, ...names].map((title) => title.split(/\/(.*)/s))
    : names.map((name) => [word, name]);
  return pairs.map(([kindWord = '', key = '']) => {
    const kinds = kindsNamed(kindWord);
    const ref = refFrom(key, namespace);
    return { kind: kindFor(kinds, ref.namespace), ref };
  });
}
