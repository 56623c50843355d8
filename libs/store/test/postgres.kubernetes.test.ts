import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openDatabase, type Database } from '#store/sql/database';
import { openPostgres } from '#store/sql/postgres';
import { selfSigned } from '#testing/certificate';
import { eventually } from '#testing/eventually';
import { startPostgres, type Postgres } from '#testing/postgres';
import { failure } from './documents.js';
import { entry, testHistory } from './history-contract.js';

let server: Postgres;
let hubs: Database[] = [];

beforeAll(async () => {
  server = await startPostgres();
  // They start together on an empty database, so they race to migrate it.
  hubs = await Promise.all([1, 2, 3].map(() => openDatabase(server.url)));
});

afterAll(async () => {
  await Promise.all(hubs.map((hub) => hub.close()));
  await server.stop();
});

describe('history', () => testHistory(() => hubs[0]!.history));

test('hubs share one history, and store an event that all of them record once', async () => {
  await Promise.all(hubs.map(({ history }) => history.append([entry('shared')])));
  expect((await hubs[1]!.history.query({ name: 'shared' })).items).toEqual([entry('shared')]);
  await expect(hubs[0]!.store()).rejects.toMatchObject(failure('Invalid', 'only the history'));
});

test('the migrations ran once, and made the tables that the entities describe', async () => {
  const connection = await openPostgres(server.url);
  const { upQueries } = await connection.source.driver.createSchemaBuilder().log();
  const names = await connection.source.query('SELECT name FROM unmoor_migrations ORDER BY id');
  await connection.close();
  expect(upQueries).toEqual([]);
  expect(names).toEqual(connection.source.migrations.map(({ name }) => ({ name })));
});

test.each([
  ['unmoor:hunter2@HOST/postgres', 'password authentication failed'],
  ['HOST/postgres?user=unmoor&password=hunter2', 'password authentication failed'],
  ['unmoor:hunter2/x@HOST/postgres', 'percent-encoded'],
  ['unmoor:1/hunter2@HOST/postgres', 'percent-encoded'],
  ['unmoor:1#hunter2@HOST/postgres', 'percent-encoded'],
])('postgres://%s fails without showing the password', async (rest, words) => {
  const opening = openDatabase(`postgres://${rest.replace('HOST', new URL(server.url).host)}`);
  await expect(opening).rejects.toThrow(words);
  await expect(opening).rejects.not.toThrow('hunter2');
});

test('history is unavailable while the server is down, and works again after', async () => {
  const { history } = hubs[0]!;
  await server.kill();
  await expect(history.append([entry('late')])).rejects.toMatchObject(failure('Unavailable', '127.0.0.1'));
  await server.restart();
  await eventually(() => history.append([entry('late')]));
  expect((await history.query({ name: 'late' })).items).toHaveLength(1);
});

test('sslmode=require checks the certificate, and the error says how to trust a private authority', async () => {
  const tls = await selfSigned();
  const [server, directory] = [await startPostgres(tls), mkdtempSync(join(tmpdir(), 'unmoor-ca-'))];
  try {
    const url = `${server.url}?sslmode=require`;
    await expect(openPostgres(url)).rejects.toThrow(/self-signed certificate; .*add sslrootcert=FILE/);
    writeFileSync(join(directory, 'ca.crt'), tls.cert);
    await (await openPostgres(`${url}&sslrootcert=${join(directory, 'ca.crt')}`)).close();
  } finally {
    await server.stop();
    rmSync(directory, { recursive: true });
  }
});
