import { DRAIN } from '#api/kind';
import type { DrainSpec } from '#api/kinds/drain';
import { resourceOf } from '#controllers/desk/resources';
import { schemaOfKinds } from '../http/openapi.js';
import { json, PREFIX, route } from '../http/route.js';
import { objectIn } from './sent-object.js';

const OBJECTS = { type: 'array', items: { type: 'object' } };

export const PLAN = route({
  method: 'POST',
  tag: 'drains',
  path: `${PREFIX}/plan`,
  summary: 'What this drain would do, and what would block it. Changes nothing',
  parameters: {},
  accepts: json(schemaOfKinds([DRAIN])),
  returns: json({
    type: 'object',
    properties: {
      finishes: { type: 'boolean' },
      clusters: OBJECTS,
      waves: OBJECTS,
      blockers: OBJECTS,
      assumptions: { type: 'array', items: { type: 'string' } },
    },
  }),
  answer: async (call) => {
    const { object } = await objectIn(call, resourceOf(DRAIN), {});
    return call.desk.plan(object.spec as DrainSpec);
  },
});
