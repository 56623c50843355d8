import { groupOf } from './kind.js';
import { compareText } from './words.js';

export type Labels = Readonly<Record<string, string>>;

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
}

export interface ObjectMeta {
  name: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Labels;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

/** An object as someone wrote it. */
export interface Manifest<Spec = unknown, Status = unknown> {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec: Spec;
  status?: Status;
}

export interface StoredMeta extends ObjectMeta {
  uid: string;
  resourceVersion: string;
  generation: number;
  creationTimestamp: string;
}

/** An object as a store holds it. */
export type Stored<T extends Manifest = Manifest> = T & { metadata: StoredMeta };

export interface ObjectRef {
  name: string;
  namespace?: string;
}

/** `name`, or `namespace/name`: how objects are keyed, and how people write them. */
export function keyOf({ name, namespace }: ObjectRef): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function refOf(key: string): ObjectRef {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** Oldest first. Timestamps are whole seconds, so names settle a tie the same way on every hub. */
export function byAge(a: Stored, b: Stored): number {
  const difference = Date.parse(a.metadata.creationTimestamp) - Date.parse(b.metadata.creationTimestamp);
  return difference || compareText(a.metadata.name, b.metadata.name);
}

/** Changes when the object is replaced or its spec is edited, and not with its status. */
export function editionOf(object: Stored | undefined): string {
  return object ? `${object.metadata.uid} ${object.metadata.generation}` : 'none';
}

/** The placement that an eviction or a budget names. */
export function placementKeyOf(spec: { placementName: string; placementNamespace?: string }): string {
  return keyOf({ name: spec.placementName, namespace: spec.placementNamespace });
}

/** Another API group may have a kind of the same name. Versions of one group name the same object. */
export function ownerOf(
  { metadata }: Manifest,
  kind: Pick<Manifest, 'apiVersion' | 'kind'>,
): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.kind === kind.kind && groupOf(owner) === groupOf(kind));
}

export function referenceTo({ apiVersion, kind, metadata: { name, uid } }: Stored): OwnerReference {
  return { apiVersion, kind, name, uid };
}

/** The value as a store would give it back: with no undefined in it. */
export function plain<T extends object>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Resource versions of one kind are ordered as integers. Never compare across kinds. */
export function isAtLeast(version: string, other: string): boolean {
  return version.length === other.length ? version >= other : version.length > other.length;
}

/** Label keys are users' text, so "constructor" must not find anything inherited. */
export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function timestamp(ms: number): string {
  return new Date(ms).toISOString();
}

/** As the API server writes times. */
export function timestampToSecond(ms: number): string {
  return timestamp(ms).replace(/\.\d+/, '');
}
