import { request as httpRequest, type IncomingHttpHeaders } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  /** Parsed, if it is JSON. */
  body: any;
}

/** Unlike fetch, this can set Host, Origin and an authority. Each has a connection of its own, unless given an agent. */
export function request(url: string, options: RequestOptions = {}, body?: unknown): Promise<Reply> {
  return new Promise((resolve, reject) => {
    (url.startsWith('https:') ? httpsRequest : httpRequest)(url, { agent: false, ...options }, (response) => {
      const { statusCode: status = 0, headers } = response;
      const parse = (raw: string) => (headers['content-type']?.includes('json') ? JSON.parse(raw) : raw);
      text(response)
        .then((raw) => resolve({ status, headers, body: parse(raw) }))
        .catch(reject);
    })
      .on('error', reject)
      .end(typeof body === 'string' || body === undefined ? body : JSON.stringify(body));
  });
}
