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

/** An object as a user writes it, without the metadata that a store adds. */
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

/** Oldest first. Timestamps are whole seconds, so names break a tie, the same way on every replica. */
export function byAge(a: Stored, b: Stored): number {
  const difference = Date.parse(a.metadata.creationTimestamp) - Date.parse(b.metadata.creationTimestamp);
  return difference || compareText(a.metadata.name, b.metadata.name);
}

/** A string that changes when the object is replaced or its spec is edited, but not when its status is. */
export function editionOf(object: Stored | undefined): string {
  return object ? `${object.metadata.uid} ${object.metadata.generation}` : 'none';
}

/** The placement that an eviction or a budget names. */
export function placementKeyOf(spec: { placementName: string; placementNamespace?: string }): string {
  return keyOf({ name: spec.placementName, namespace: spec.placementNamespace });
}

/** Matches the kind and the API group, since another group may have a kind of the same name. Any version matches. */
export function ownerOf(
  { metadata }: Manifest,
  kind: Pick<Manifest, 'apiVersion' | 'kind'>,
): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.kind === kind.kind && groupOf(owner) === groupOf(kind));
}

export function groupOf({ apiVersion }: Pick<Manifest, 'apiVersion'>): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

export function referenceTo({ apiVersion, kind, metadata: { name, uid } }: Stored): OwnerReference {
  return { apiVersion, kind, name, uid };
}

/** The value as a store would return it, with no undefined fields. */
export function asJson<T extends object>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Resource versions of one kind are ordered as integers. Never compare across kinds. */
export function isAtLeast(version: string, other: string): boolean {
  return version.length === other.length ? version >= other : version.length > other.length;
}

/** Users choose label keys, so a key such as "constructor" must not find an inherited property. */
export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function timestamp(ms: number): string {
  return new Date(ms).toISOString();
}

/** The API server writes times without milliseconds. */
export function timestampToSecond(ms: number): string {
  return timestamp(ms).replace(/\.\d+/, '');
}
