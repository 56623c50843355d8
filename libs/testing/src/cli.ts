// Runs the built CLI as a user would, in a directory of its own, where it can find no kubeconfig but the test's.
import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect } from '@jest/globals';
import { eventually } from './eventually.js';
import { yamlOf } from './objects.js';
import { request } from './request.js';
import { MODE, useStore } from './stores.js';

const BIN = fileURLToPath(new URL('../../../bin', import.meta.url));

export interface RunOptions {
  input?: string;
  env?: Record<string, string>;
  bin?: 'unmoor' | 'kubectl-unmoor';
  /** A program to run it with, and that program's arguments. */
  under?: string[];
}

/** Ends whatever is still running, and removes the directory, after the file's tests. */
export function useCli() {
  const home = mkdtempSync(join(tmpdir(), 'unmoor-cli-'));
  const started: { kill: (signal: NodeJS.Signals) => Promise<unknown> }[] = [];
  afterAll(async () => {
    await Promise.all(started.map(({ kill }) => kill('SIGKILL')));
    rmSync(home, { recursive: true });
  });

  function start(args: string[], { input = '', env = {}, bin = 'unmoor', under = [] }: RunOptions = {}) {
    const [program, ...words] = [...under, process.execPath, join(BIN, `${bin}.js`), ...args];
    const child = spawn(program!, words, {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, KUBECONFIG: join(home, 'no-kubeconfig'), ...env },
    });
    const seen = { stdout: '', stderr: '', code: undefined as number | null | undefined };
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => (seen.stdout += chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => (seen.stderr += chunk));
    child.stdin.on('error', () => undefined).end(input);
    const ended = new Promise<typeof seen>((resolve) =>
      child.on('close', (code) => resolve(Object.assign(seen, { code }))),
    );
    const kill = (signal: NodeJS.Signals) => (child.kill(signal), ended);
    started.push({ kill });
    return { child, seen, ended, kill };
  }

  const run = (args: string[], options?: RunOptions) => start(args, options).ended;

  /** A hub on a free port. It need not be ready. */
  async function serve(...flags: string[]) {
    const { child, seen, kill } = start(['serve', '--port', '0', ...flags]);
    await eventually(() => seen.stdout.includes('\n') || seen.code !== undefined, { timeoutMs: 60_000 });
    if (seen.code !== undefined) throw new Error(`the hub exited with ${seen.code}: ${seen.stderr}`);
    const url = seen.stdout.trim();
    const rest = (method: string, path: string, body?: unknown, headers = {}) => send(url, method, path, body, headers);
    return {
      url,
      pid: child.pid!,
      seen,
      kill,
      rest,
      apply: async (...objects: object[]) =>
        expect(await rest('POST', 'apply', yamlOf(...objects))).toMatchObject({ status: 200 }),
      ready: () => eventually(async () => expect(await rest('GET', '/readyz')).toMatchObject({ status: 200 })),
      run: (args: string[], options?: RunOptions) => run([...args, '--server', url], options),
    };
  }

  function write(name: string, content: string | Buffer): string {
    const path = join(home, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  return { home, start, run, serve, write };
}

export type ServedHub = Awaited<ReturnType<ReturnType<typeof useCli>['serve']>>;

/** A path without a leading slash is under /api/v1. */
function send(url: string, method: string, path: string, body: unknown, more: object) {
  const headers = { ...(body !== undefined && { 'content-type': 'application/json' }), ...more };
  return request(url + (path.startsWith('/') ? path : `/api/v1/${path}`), { method, headers }, body);
}

/** A ready hub of the project's mode. Tests share it, so each uses placements of its own. */
export function useServedHub() {
  const cli = useCli();
  const kubernetes = MODE === 'kubernetes' ? useStore() : undefined;
  const fixture = {
    cli,
    hub: undefined as unknown as ServedHub,
    /** The flags by which a client reaches it: in the kubernetes project, straight to the API server. */
    target: [] as string[],
    run: (args: string[], options?: RunOptions) => cli.run([...args, ...fixture.target], options),
    put: async (...objects: object[]) => {
      if (kubernetes) await kubernetes.put(...objects);
      else await fixture.hub.apply(...objects);
    },
  };
  beforeAll(async () => {
    const flags = kubernetes ? ['--kubeconfig', kubernetes.api.kubeconfig] : [];
    fixture.hub = await cli.serve(...(kubernetes ? ['--kubeconfig', kubernetes.api.hubKubeconfig] : []));
    fixture.target = kubernetes ? flags : ['--server', fixture.hub.url];
    await fixture.hub.ready();
  });
  return fixture;
}
