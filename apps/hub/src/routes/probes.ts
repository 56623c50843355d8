import { ApiError } from '#api/errors';
import { json, route } from '../http/route.js';

const PROBE = {
  method: 'GET',
  tag: 'probes',
  parameters: {},
  isPublic: true,
  returns: json({ type: 'object', properties: { status: { type: 'string' } } }),
} as const;

export const HEALTHZ = route({
  ...PROBE,
  path: '/healthz',
  summary: 'The process answers',
  answer: () => Promise.resolve({ status: 'ok' }),
});

export const READYZ = route({
  ...PROBE,
  path: '/readyz',
  summary: 'The hub can decide. If not, 503 says what is missing and how to fix it',
  answer: ({ problems, mode }) => {
    const found = problems();
    if (found.length > 0) throw new ApiError('Unavailable', found.join('\n'));
    return Promise.resolve({ status: 'ready', mode });
  },
});
