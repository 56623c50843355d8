// The order in which the process starts and stops. It runs in the test's process, so that each step can be observed.
import { once } from 'node:events';
import { createServer, Server, type AddressInfo } from 'node:net';
import { afterAll, afterEach, expect, jest, test } from '@jest/globals';
import { Manager } from '#controllers/manager';
import { startHub } from '#hub/start';
import { MemberDirectory } from '#pods/members/member-directory';
import { openDatabase } from '#store/sql/database';
import { selfSigned } from '#testing/certificate';
import { useCli } from '#testing/cli';
import { request } from '#testing/request';

const cli = useCli();
const tls = await selfSigned();
const database = `${cli.home}/lifecycle.db`;
const options = {
  port: 0,
  database,
  logLevel: 'silent' as const,
  memberSecrets: 'members',
  webhookPort: 0,
  webhookCert: cli.write('cert', tls.cert),
  webhookKey: cli.write('key', tls.key),
  webhookSecretFile: cli.write('secret', 's'.repeat(32)),
};
const taken = createServer().listen(0, '127.0.0.1');
await once(taken, 'listening');
const { port } = taken.address() as AddressInfo;
afterAll(() => void taken.close());
afterEach(() => void jest.restoreAllMocks());

/** Fails while another process, or this one, holds the database. */
const reopen = async () => (await openDatabase(database, { exclusive: true })).close();

test.each([
  [{ port }, /^cannot listen on .*the port is in use/],
  [{ webhookPort: port }, /^the webhook cannot listen on/],
  [{ healthGateAllow: ['a b'] }, /^--health-gate-allow takes/],
  [{ tokenFile: cli.write('tokens', '') }, /has no tokens/],
])('a start that fails starts no reconciler, and releases the store: %#', async (broken, message) => {
  const start = jest.spyOn(Manager.prototype, 'start');
  await expect(startHub({ ...options, ...broken })).rejects.toThrow(message);
  expect(start).not.toHaveBeenCalled();
  await reopen();
});

test('the webhook closes first, then the reconcilers, REST and the members, and the store last', async () => {
  const hub = await startHub(options);
  const steps: string[] = [];
  const record = (prototype, method: string, step: (self: any) => Promise<string> | string) => {
    const original = prototype[method];
    jest.spyOn(prototype, method).mockImplementation(async function (this: unknown, ...args) {
      steps.push(await step(this));
      return original.apply(this, args);
    });
  };
  record(Server.prototype, 'close', (server) => (hub.url.endsWith(`:${server.address().port}`) ? 'REST' : 'webhook'));
  record(
    Manager.prototype,
    'stop',
    async () => `reconcilers, with /readyz at ${(await request(`${hub.url}/readyz`)).status}`,
  );
  record(MemberDirectory.prototype, 'close', () =>
    reopen().then(
      () => 'store, too early',
      () => 'members',
    ),
  );
  await hub.stop();
  expect(steps).toEqual(['webhook', 'reconcilers, with /readyz at 503', 'REST', 'members']);
  await reopen();
});
