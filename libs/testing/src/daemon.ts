// Servers that a test starts on loopback.
import { spawn, type SpawnOptions } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { eventually } from './eventually.js';

type Program =
  'apiServer' | 'etcd' | 'kubectl' | 'controllerManager' | 'initdb' | 'postgres' | 'helm' | 'promtool' | 'chromium';

export function binary(name: Program): string {
  const found = process.env.UNMOOR_TEST_BINARIES;
  if (!found) throw new Error('a test that starts a server must be named *.kubernetes.test.ts or *.both.test.ts');
  const path = JSON.parse(found)[name];
  if (!path) throw new Error(`this test needs ${name} on PATH; Debian's packages are chromium and prometheus`);
  return path;
}

// Below the ports that the system gives to outgoing connections, one of which could take a server's while it restarts.
// Each Jest worker has a range of its own.
const PORTS_PER_WORKER = 3000;
const FIRST_PORT = 20_000 + (Number(process.env.JEST_WORKER_ID ?? 0) % 4) * PORTS_PER_WORKER;
let turn = randomInt(PORTS_PER_WORKER);

export async function freePort(): Promise<number> {
  for (let attempt = 1; ; attempt++) {
    const port = FIRST_PORT + (turn++ % PORTS_PER_WORKER);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if (attempt === 100) throw error;
    }
  }
}

export interface Daemon {
  readonly pid: number;
  /** The end of what it has written to stderr. */
  log(): string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Resolves once `ready` holds. Fails with the end of the server's log if it exits first. */
export async function startDaemon(
  command: string,
  args: string[],
  ready: () => Promise<unknown>,
  options: SpawnOptions = {},
): Promise<Daemon> {
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  let log = '';
  let running = true;
  child.stderr.on('data', (chunk) => (log = `${log}${chunk}`.slice(-4000)));
  child.on('error', (error) => (log += error.message));
  const closed = new Promise((resolve) => child.on('close', resolve)).then(() => (running = false));
  const stop = async (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    await closed;
  };
  try {
    const state = await eventually(async () => (running ? (await ready()) !== false : 'exited'), { timeoutMs: 80_000 });
    if (state === 'exited') throw new Error('it exited');
  } catch (cause) {
    await stop();
    throw new Error(`${command} did not start:\n${log}`, { cause });
  }
  return { pid: child.pid!, log: () => log, stop };
}
