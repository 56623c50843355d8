// Unlike an API server, the embedded store keeps the UIDs, generations, timestamps and status of what is applied, so
// that a snapshot reads as it did on the hub that it came from.
import { GROUP } from '#api/kind';
import { groupOf, type Stored } from '#api/object';
import type { Applied, Document } from '#api/operations';
import { appliedAs, inWritingOrder, isRequest, withSource } from '../documents.js';
import type { Draft } from './draft.js';
import { mapWithPauses, type Pausable } from './pauses.js';
import { compose, nextGeneration, supersede } from './semantics.js';

export async function apply(draft: Draft, documents: readonly Document[], backend: Pausable): Promise<Applied[]> {
  const plans = await mapWithPauses(backend, inWritingOrder(documents), (document) => {
    try {
      return { kind: document.kind, ...plan(draft, document) };
    } catch (error) {
      throw withSource(document, error);
    }
  });
  return mapWithPauses(backend, plans, ({ kind, current, next }) => {
    if (current?.metadata.uid === next.metadata.uid) {
      return appliedAs(supersede(draft, current, next) === current ? 'unchanged' : 'configured', kind, next.metadata);
    }
    if (current) draft.write('Gone', current);
    draft.write('Put', next);
    return appliedAs(current ? 'configured' : 'created', kind, next.metadata);
  });
}

function plan(draft: Draft, document: Document): { current?: Stored; next: Stored } {
  const { kind, object } = document;
  const given = object.metadata;
  const name = draft.nameFor(kind, given);
  const current = draft.get(kind, { name, namespace: given.namespace });
  // An existing eviction or drain keeps its UID, because under a new one it would be carried out again.
  const ownUid = !(current && isRequest(kind)) && given.uid && draft.claimUid(given.uid) ? given.uid : undefined;
  if (current && !ownUid) return { current, next: revise(current, document) };
  const { generation = 1, creationTimestamp = draft.now(), deletionTimestamp } = given;
  const identity = { name, uid: ownUid ?? draft.newUid(), generation, creationTimestamp, deletionTimestamp };
  return { current, next: compose(kind, object, identity, object.status) };
}

function revise(current: Stored, { kind, object }: Document): Stored {
  const [given, stored] = [object.metadata, current.metadata];
  const counted = nextGeneration(kind, current, object);
  // A condition counts only at the generation that it observed, so a status keeps the generation it was written for.
  const described = given.generation ?? (object.status === undefined ? counted : stored.generation);
  const identity = {
    ...stored,
    generation: groupOf(kind) === GROUP ? Math.max(counted, described) : described,
    creationTimestamp: given.creationTimestamp ?? stored.creationTimestamp,
    deletionTimestamp: stored.deletionTimestamp ?? given.deletionTimestamp,
  };
  const metadata = { ...given, finalizers: given.finalizers ?? stored.finalizers };
  const status = isRequest(kind) ? current.status : (object.status ?? current.status);
  return compose(kind, { ...object, metadata }, identity, status, current);
}
