import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from '@jest/globals';
import { RestTransport } from '../apps/cli/src/connection/rest-transport.js';

test('the CLI gets a refusal that comes while it is still sending a large body', async () => {
  const problem = JSON.stringify({ reason: 'Forbidden', detail: 'refused' });
  const kept: boolean[] = [];
  const server = createServer((_request, response) => {
    kept.push(response.shouldKeepAlive);
    response.writeHead(403).end(problem);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const transport = await RestTransport.create({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
    const reply = transport.json({ method: 'POST', path: 'apply', body: 'x'.repeat(12_000_000) });
    await expect(reply).rejects.toMatchObject({ reason: 'Forbidden', message: 'refused' });
    // On a connection that the server closes, the refusal is lost only now and then, so the cause is checked too.
    expect(kept).toEqual([true]);
  } finally {
    server.close().closeAllConnections();
  }
});
