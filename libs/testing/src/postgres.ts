import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DataSource } from 'typeorm';
import { binary, freePort, startDaemon, type Daemon } from './daemon.js';

const NOBODY = 65534;
const PASSWORD = 'pass/word@1';

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** A real PostgreSQL on loopback, which asks for a password. */
export async function startPostgres(tls?: { cert: string; key: string }) {
  const directory = mkdtempSync(join(tmpdir(), 'unmoor-postgres-'));
  const [data, passwordFile] = [join(directory, 'data'), join(directory, 'password')];
  writeFileSync(passwordFile, PASSWORD);
  // PostgreSQL refuses to run as root.
  const options = { cwd: directory, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  if (options.uid) for (const path of [directory, passwordFile]) chownSync(path, NOBODY, NOBODY);
  const init = ['--username=unmoor', `--pwfile=${passwordFile}`, '--auth=scram-sha-256', '--no-locale', '--no-sync'];
  execFileSync(binary('initdb'), ['-D', data, '--encoding=UTF8', ...init], options);

  for (const [name, text] of Object.entries(tls ? { 'server.crt': tls.cert, 'server.key': tls.key } : {})) {
    writeFileSync(join(data, name), text, { mode: 0o600 });
    if (options.uid) chownSync(join(data, name), NOBODY, NOBODY);
  }

  const port = await freePort();
  const url = `postgres://unmoor:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/postgres`;
  const args = ['-D', data, '-h', '127.0.0.1', '-p', String(port), '-k', '', '-F', ...(tls ? ['-l'] : [])];
  const accepts = async () => (await new DataSource({ type: 'postgres', url }).initialize()).destroy();
  let server: Daemon | undefined;
  const start = async () => void (server = await startDaemon(binary('postgres'), args, accepts, options));
  const kill = async () => server?.stop('SIGINT');
  await start();
  return {
    url,
    /** Shuts the server down, until `restart`. */
    kill,
    restart: () => kill().then(start),
    stop: () => kill().then(() => rmSync(directory, { recursive: true })),
  };
}
