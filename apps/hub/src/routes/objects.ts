// The routes of every resource, made from its line in the table of resources.
import { PHASES } from '#api/codes';
import { ApiError } from '#api/errors';
import { keyOf, type ObjectRef } from '#api/object';
import { parseSelector } from '#api/selector';
import { listKinds, PAGE_SIZE } from '#controllers/desk/listing';
import { kindFor, kindsOf, type Resource } from '#controllers/desk/resources';
import { schemaOfKinds } from '../http/openapi.js';
import { choice, count, flag, NEXT, parsed, text, type Parameters } from '../http/parameters.js';
import { itemsOf, json, PREFIX, route, type Call, type Route } from '../http/route.js';
import { createRoute } from './create.js';
import { nameIn, objectIn } from './sent-object.js';

const MAX_PAGE_SIZE = 5000;

const NAMESPACE = text('Chooses the namespaced kind, and the namespace.');
const ASSESS = flag('false leaves the top-level `assessment` out, and is faster.');
const FILTERS = {
  placement: text('Only those of this placement, as name or namespace/name.'),
  cluster: text('Only those on this cluster.'),
  phase: choice('Only those in this phase.', PHASES),
};

/** Types every parameter as present, and offers only those that apply. */
function offered<P extends Parameters>(all: P, applies: Partial<Record<keyof P, boolean>>): P {
  return Object.fromEntries(Object.entries(all).filter(([name]) => applies[name] ?? true)) as P;
}

export function objectRoutes(resource: Resource): Route[] {
  const { name: tag, role, filters = [] } = resource;
  const kinds = kindsOf(resource);
  const path = `${PREFIX}/${tag}`;
  const one = { tag, path: `${path}/:name` };
  const schema = schemaOfKinds(kinds);
  const applies = {
    namespace: kinds.some((kind) => kind.namespaced),
    assess: resource.assessed === true,
    ...Object.fromEntries(Object.keys(FILTERS).map((name) => [name, filters.some((known) => known === name)])),
  };
  const located = offered({ namespace: NAMESPACE }, applies);
  const refIn = (call: Call<{ namespace?: string }>): ObjectRef => ({
    name: nameIn(call),
    namespace: call.query.namespace,
  });
  const where = role === 'fleet' ? ', on an embedded hub' : '';

  const list = route({
    method: 'GET',
    tag,
    path,
    summary: 'List, a page at a time',
    parameters: offered(
      {
        kind: choice(
          'Only this kind.',
          kinds.map(({ kind }) => kind),
        ),
        namespace: NAMESPACE,
        labelSelector: parsed('As for kubectl -l.', 'a label selector', parseSelector),
        ...FILTERS,
        assess: ASSESS,
        limit: count(`The most to return. Default ${PAGE_SIZE}.`, MAX_PAGE_SIZE),
        next: NEXT,
      },
      applies,
    ),
    returns: itemsOf(schema, { next: { type: 'string' }, version: { type: 'string' } }),
    answer: ({ desk, query: { kind, labelSelector, assess = true, ...query } }) => {
      const chosen = kinds.filter((known) => kind === undefined || known.kind === kind);
      return listKinds(desk, chosen, { ...query, assess, selector: labelSelector });
    },
  });

  const read = route({
    ...one,
    method: 'GET',
    summary: 'Read one',
    parameters: offered({ namespace: NAMESPACE, assess: ASSESS }, applies),
    returns: json(schema),
    answer: async (call) => {
      const [kind, ref] = [kindFor(resource.kinds, call.query.namespace), refIn(call)];
      const object = await call.desk.get(kind, ref, { assess: call.query.assess ?? true });
      if (!object) throw new ApiError('NotFound', `${kind.kind} "${keyOf(ref)}" not found`);
      return object;
    },
  });

  const update = route({
    ...one,
    method: 'PUT',
    summary: `Replace one${where}. A metadata.resourceVersion is a precondition`,
    parameters: located,
    accepts: json(schema),
    returns: json(schema),
    answer: async (call) => {
      const { kind, object } = await objectIn(call, resource, refIn(call));
      return call.desk.update(kind, object);
    },
  });

  const remove = route({
    ...one,
    method: 'DELETE',
    summary: role === 'request' ? 'Delete one, which cancels it if it is waiting' : `Delete one${where}`,
    parameters: { ...located, uid: text('Only if it has this UID.'), resourceVersion: text('Only at this version.') },
    status: 204,
    answer: async (call) => {
      const { namespace, ...preconditions } = call.query;
      await call.desk.delete(kindFor(resource.kinds, namespace), refIn(call), preconditions);
      return undefined;
    },
  });

  if (role === 'secret') return [remove];
  if (role === 'ledger') return [list, read];
  return [list, createRoute(resource, located), read, update, remove];
}
