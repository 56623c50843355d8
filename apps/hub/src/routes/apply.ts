import { MAX_INPUT_BYTES, MIB } from '#store/input/limits';
import { readDocuments } from '#store/input/read';
import { readBody } from '../http/body.js';
import { itemsOf, PREFIX, route } from '../http/route.js';

/** Only an embedded hub takes a whole fleet. */
const MAX_BYTES = { embedded: MAX_INPUT_BYTES, kubernetes: 16 * MIB };

const TEXT = { type: 'string' };
const OUTCOME = { type: 'string', enum: ['created', 'configured', 'unchanged', 'skipped'] };

export const APPLY = route({
  method: 'POST',
  tag: 'fleet',
  path: `${PREFIX}/apply`,
  summary: 'Create or replace any number of objects. If one is refused, none is written',
  parameters: {},
  accepts: { 'application/yaml': TEXT, 'application/json': { type: 'object' } },
  returns: itemsOf({
    type: 'object',
    properties: { kind: TEXT, namespace: TEXT, name: TEXT, outcome: OUTCOME, note: TEXT },
  }),
  answer: async ({ desk, request, response, mode }) => {
    const bytes = await readBody(request, response, MAX_BYTES[mode]);
    return { items: await desk.apply(readDocuments([{ name: 'request', bytes }])) };
  },
});
