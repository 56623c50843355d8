import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';

type Reply = (response: ServerResponse, request: IncomingMessage) => unknown;

export const health =
  (status: unknown): Reply =>
  (response) =>
    response.end(JSON.stringify({ cluster_name: 'search', status, number_of_nodes: 3, relocating_shards: 0 }));

/** Answers as Elasticsearch's `_cluster/health` does, until `reply` is changed. */
export async function startGateServer(tls?: { cert: string; key: string }) {
  const handle = (request, response) => {
    gate.requests.push(request);
    gate.reply(response, request);
  };
  const server = tls ? createTlsServer(tls, handle) : createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const gate = {
    host,
    url: `${tls ? 'https' : 'http'}://${host}/_cluster/health`,
    reply: health('green'),
    requests: [] as IncomingMessage[],
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return gate;
}
