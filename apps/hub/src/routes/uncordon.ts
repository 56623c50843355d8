import { parsed } from '../http/parameters.js';
import { json, PREFIX, route } from '../http/route.js';
import { nameIn } from './sent-object.js';

export const UNCORDON = route({
  method: 'POST',
  tag: 'clusters',
  path: `${PREFIX}/clusters/:name/uncordon`,
  summary: 'Remove the cordon taint, and keep every other',
  parameters: {
    requestedBy: parsed(
      'Who asks, for the history. An authenticated name replaces it.',
      'from 1 to 512 characters',
      (text) => (text.length > 0 && text.length <= 512 ? text : undefined),
    ),
  },
  returns: json({
    type: 'object',
    properties: { name: { type: 'string' }, outcome: { type: 'string', enum: ['uncordoned', 'unchanged'] } },
  }),
  answer: (call) => call.desk.uncordon(nameIn(call), call.query.requestedBy),
});
