import { ApiError } from '#api/errors';
import { route } from '../http/route.js';

const path = '/metrics';

export const METRICS = route({
  method: 'GET',
  tag: 'probes',
  path,
  summary: "The hub's Prometheus metrics",
  parameters: {},
  returns: { 'text/plain': { type: 'string' } },
  answer: async ({ desk: { caller }, metrics, response }) => {
    if ((await caller.mayGet?.(path)) === false) {
      throw new ApiError('Forbidden', `${caller.name} may not get ${path}; RBAC must grant get on that nonResourceURL`);
    }
    response.set('content-type', metrics.contentType).write(await metrics.metrics());
    return undefined;
  },
});
