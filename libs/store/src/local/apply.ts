// Embedded `apply` takes a snapshot at its word, so that it reads as it did on the hub it came from.
import { GROUP, groupOf } from '#api/kind';
import type { Stored } from '#api/object';
import { appliedAs, blamedOn, inWritingOrder, isRequest } from '../documents.js';
import type { Applied, Document } from '../port.js';
import type { Draft } from './draft.js';
import { compose, nextGeneration, supersede } from './semantics.js';

export function apply(draft: Draft, documents: readonly Document[]): Applied[] {
  const plans = inWritingOrder(documents).map((document) => {
    try {
      return { kind: document.kind, ...plan(draft, document) };
    } catch (error) {
      throw blamedOn(document, error);
    }
  });
  return plans.map(({ kind, current, next }) => {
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
  // A request never starts afresh under a new UID: it would be carried out again.
  const ownUid = !(current && isRequest(kind)) && given.uid && draft.claimUid(given.uid) ? given.uid : undefined;
  if (current && !ownUid) return { current, next: revise(current, document) };
  const { generation = 1, creationTimestamp = draft.now(), deletionTimestamp } = given;
  const identity = { name, uid: ownUid ?? draft.newUid(), generation, creationTimestamp, deletionTimestamp };
  return { current, next: compose(kind, object, identity, object.status) };
}

function revise(current: Stored, { kind, object }: Document): Stored {
  const [given, stored] = [object.metadata, current.metadata];
  const counted = nextGeneration(kind, current, object);
  // A fleet object's conditions count only at its generation, so a status keeps the generation it was written for.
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
