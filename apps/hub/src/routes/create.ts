import { isFinished } from '#api/codes';
import { EVICTION } from '#api/kind';
import type { ClusterEviction } from '#api/kinds/eviction';
import type { Stored } from '#api/object';
import { permit } from '#controllers/desk/caller';
import { follow } from '#controllers/desk/follow';
import { kindsOf, type Resource } from '#controllers/desk/resources';
import { schemaOfKinds } from '../http/openapi.js';
import { flag, type Parameter } from '../http/parameters.js';
import { json, PREFIX, route, type Call, type Route } from '../http/route.js';
import { objectIn } from './sent-object.js';

/** How long past its own waitSeconds an eviction is waited for. */
const GRACE_MS = 60_000;

const WAIT = flag(
  'Answer with the finished eviction: 201, whatever was decided. 202 means that it is still undecided.',
);

export function createRoute(resource: Resource, located: { namespace: Parameter<string> }): Route {
  const schema = json(schemaOfKinds(kindsOf(resource)));
  const waits = resource.kinds[0] === EVICTION;
  return route({
    method: 'POST',
    tag: resource.name,
    path: `${PREFIX}/${resource.name}`,
    summary: resource.role === 'fleet' ? 'Create one, on an embedded hub' : 'Create one',
    parameters: { ...located, ...((waits ? { wait: WAIT } : {}) as { wait: typeof WAIT }) },
    accepts: schema,
    status: 201,
    returns: schema,
    answer: async (call) => {
      const { desk, query, response } = call;
      const { kind, object } = await objectIn(call, resource, { namespace: query.namespace });
      if (query.wait) await permit(desk.caller, { verb: 'get', kind, name: object.metadata.name });
      const created = await desk.create(kind, object);
      const { name, namespace } = created.metadata;
      response.location(`${PREFIX}/${resource.name}/${name}${namespace ? `?namespace=${namespace}` : ''}`);
      return query.wait ? finished(call, created as Stored<ClusterEviction>) : created;
    },
  });
}

async function finished({ desk, runtime, signal, response }: Call, created: Stored<ClusterEviction>): Promise<object> {
  const overdue = new AbortController();
  const cancel = runtime.after((created.spec.waitSeconds ?? 0) * 1000 + GRACE_MS, () => overdue.abort());
  try {
    const either = AbortSignal.any([signal, overdue.signal]);
    const eviction = await follow(desk, EVICTION, created, { isDone: isFinished, runtime, signal: either });
    if (!isFinished(eviction)) response.status(202);
    return eviction;
  } finally {
    cancel();
  }
}
