// Harm done to a real embedded hub in the middle of a drain.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { DataSource } from 'typeorm';
import { useCli } from '#testing/cli';
import { freePort } from '#testing/daemon';
import { eventually } from '#testing/eventually';
import { startOrdeal } from '#testing/ordeal';
import { connectRest } from '../apps/cli/src/connection/rest-connection.js';

const cli = useCli();

async function begin(database: string, size: number) {
  const flags = ['--port', String(await freePort()), '--database', database, '--simulate', '--simulate-delay', '200ms'];
  const hub = await cli.serve(...flags);
  const ordeal = await startOrdeal((await connectRest({ url: hub.url })).client, hub.apply, size);
  return { hub, ordeal, restart: () => cli.serve(...flags) };
}

test('kill -9 halfway through draining 60 placements', async () => {
  const { hub, ordeal, restart } = await begin('killed.db', 60);
  await ordeal.progress(0.5);
  await hub.kill('SIGKILL');
  const successor = await restart();
  const evictions = await ordeal.survived();
  await eventually(async () => {
    const { items } = JSON.parse((await successor.run(['history', '--limit', '5000', '-o', 'json'])).stdout);
    const recorded = items.filter(({ event }) => event === 'Evicted').map(({ name }) => name);
    expect(recorded.sort()).toEqual(evictions.map(({ metadata }) => metadata.name).sort());
  });
}, 240_000);

test('a database that another program has locked', async () => {
  const { hub, ordeal } = await begin('locked.db', 30);
  const other = await new DataSource({
    type: 'sqlite',
    database: join(cli.home, 'locked.db'),
    busyTimeout: 30_000,
  }).initialize();
  await ordeal.progress(0.2);
  await other.query('BEGIN IMMEDIATE');
  await eventually(() => hub.seen.stderr.includes('is locked'));
  await other.destroy();
  await ordeal.survived();
}, 240_000);

// Only Linux can lower a running process's limit on the size of its files.
const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux(
  'a disk that fills up',
  async () => {
    const { hub, ordeal } = await begin('full.db', 30);
    const limit = (bytes: string) =>
      expect(spawnSync('prlimit', [`--pid=${hub.pid}`, `--fsize=${bytes}:`]).status).toBe(0);
    await ordeal.progress(0.2);
    limit('4096');
    await eventually(() => hub.seen.stderr.includes('full.db'));
    await eventually(async () =>
      expect(await hub.rest('GET', '/readyz')).toMatchObject({
        status: 503,
        body: { detail: expect.stringContaining('full.db') },
      }),
    );
    expect((await hub.rest('GET', 'doctor')).status).toBe(200);
    limit('unlimited');
    await hub.ready();
    await ordeal.survived();
  },
  240_000,
);
