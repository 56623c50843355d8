// Writes and removes objects as only a test may: with their status, and past their finalizers.
import { DEFINITIONS } from '#api/definitions';
import { ignoreErrors, ignoreNotFound } from '#api/errors';
import { SECRET, type Kind } from '#api/kind';
import type { KubernetesStore } from '#store/kubernetes/store';
import { listAll, type Store } from '#store/port';
import { eventually } from './eventually.js';
import { KUBEFLEET_KINDS } from './fleet-crds.js';

export const KINDS: readonly Kind[] = [...DEFINITIONS.map(({ kind }) => kind), ...KUBEFLEET_KINDS, SECRET];

export function kindOf(manifest: { kind: string }): Kind<any> {
  const kind = KINDS.find((known) => known.kind === manifest.kind);
  if (!kind) throw new Error(`no kind is named ${manifest.kind}`);
  return kind;
}

async function putOne(store: Store, manifest: any): Promise<any> {
  const kind = kindOf(manifest);
  const { name, namespace, deletionTimestamp } = manifest.metadata;
  // A running hub may write between our read and our write.
  for (let attempt = 0; attempt < 20; attempt++) {
    const current = name && (await store.get(kind, { name, namespace }));
    const { labels, annotations, finalizers = current?.metadata?.finalizers } = manifest.metadata;
    const write = current
      ? store.update(kind, { ...manifest, metadata: { ...current.metadata, labels, annotations, finalizers } })
      : store.create(kind, manifest);
    let stored = await ignoreErrors(write, 'Conflict', 'AlreadyExists');
    if (stored && manifest.status) {
      stored = await ignoreErrors(store.updateStatus(kind, { ...stored, status: manifest.status }), 'Conflict');
    }
    if (!stored) continue;
    if (!deletionTimestamp) return stored;
    await store.delete(kind, stored.metadata);
    return store.get(kind, stored.metadata);
  }
  throw new Error(`${manifest.kind} ${name} keeps changing`);
}

/**
 * Creates or replaces objects with their status, and gives them as stored. Objects of one kind that follow each
 * other are written together. One with a deletionTimestamp is then deleted, so it needs a finalizer to stay.
 */
export async function putInto(store: Store, ...manifests: any[]): Promise<any[]> {
  const all = manifests.flat();
  if (store.mode === 'kubernetes') {
    // KubeFleet gives each member a namespace for its Works. Only a silent member's outlast their bindings here.
    const isSilent = ({ kind, status }) =>
      kind === 'MemberCluster' && !(Date.now() - Date.parse(status?.agentStatus?.[0]?.lastReceivedHeartbeat) < 300_000);
    const namespaces = all.map((each) =>
      isSilent(each) ? `fleet-member-${each.metadata.name}` : each.metadata.namespace,
    );
    for (const name of new Set(namespaces.filter(Boolean))) {
      const created = (store as KubernetesStore).request('POST', '/api/v1/namespaces', { metadata: { name } });
      await ignoreErrors(created, 'AlreadyExists');
    }
  }
  const stored: any[] = [];
  while (stored.length < all.length) {
    const rest = all.slice(stored.length, stored.length + 100);
    const end = rest.findIndex(({ kind }) => kind !== rest[0].kind);
    stored.push(...(await Promise.all(rest.slice(0, end < 0 ? undefined : end).map((one) => putOne(store, one)))));
  }
  return stored;
}

/** Removes every object, whatever its finalizers. */
export async function wipe(store: Store): Promise<void> {
  const wipeKind = async (kind: Kind) => {
    const objects = (await ignoreErrors(listAll(store, kind), 'NotInstalled')) ?? [];
    const remove = async ({ metadata }: (typeof objects)[number]) => {
      if (metadata.finalizers) await store.patch(kind, metadata, { metadata: { finalizers: null } });
      await store.delete(kind, metadata);
    };
    await Promise.all(objects.map((object) => ignoreNotFound(remove(object))));
    return objects.length;
  };
  await eventually(async () => (await Promise.all(KINDS.map(wipeKind))).every((found) => found === 0));
}
