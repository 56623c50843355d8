import { itemsOf, PREFIX, route } from '../http/route.js';

export const DOCTOR = route({
  method: 'GET',
  tag: 'fleet',
  path: `${PREFIX}/doctor`,
  summary: 'What would block evictions, or leave a placement unguarded',
  parameters: {},
  returns: itemsOf({ type: 'object' }),
  answer: async ({ desk }) => ({ items: await desk.doctor() }),
});
