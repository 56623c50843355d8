// A SQLite database that the first release wrote. See format-1/README.md.
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { listAll } from '#store/port';
import { openDatabase, type Database } from '#store/sql/database';
import { KINDS } from '#testing/put';
import { expectWorkToFinish, readData } from './format-1/upgrade.js';

const released = readData('embedded.json');
let directory: string;
let database: Database;

beforeEach(async () => {
  directory = mkdtempSync(join(tmpdir(), 'unmoor-format-1-'));
  const file = join(directory, 'hub.db');
  copyFileSync(new URL('format-1/embedded.sqlite', import.meta.url), file);
  database = await openDatabase(file, { exclusive: true });
});

afterEach(async () => {
  await database.close();
  rmSync(directory, { recursive: true });
});

test('every object and the whole history read as they did in that release', async () => {
  const store = await database.store();
  const byUid = (objects: any[]) => Object.fromEntries(objects.map((object) => [object.metadata.uid, object]));
  const objects = (await Promise.all(KINDS.map((kind) => listAll(store, kind)))).flat();
  expect(byUid(objects)).toEqual(byUid(released.objects));
  expect(await database.history.query({})).toEqual(released.history);
});

test('its waiting eviction and its drain are carried to their end', async () => {
  const store = await database.store();
  await expectWorkToFinish({ store, hubStore: store, history: database.history, stoppedAt: released.stoppedAt });
});
