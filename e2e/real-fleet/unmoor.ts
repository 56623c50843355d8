// Installs and runs the unmoor under test: this checkout's, or that of the built checkout which UNMOOR_CHECKOUT names.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { request } from '#testing/request';
import { soon } from './operations.js';
import type { RealFleet } from './real-fleet.js';

const CHECKOUT = resolve(process.env.UNMOOR_CHECKOUT ?? fileURLToPath(new URL('../..', import.meta.url)));

export type Unmoor = Awaited<ReturnType<typeof startUnmoor>>;

/** The controller runs with the account of that checkout's deploy/rbac.yaml, and the other commands as an admin. */
export async function startUnmoor({ hub }: RealFleet, onStop: (stop: () => unknown) => void, ...serveFlags: string[]) {
  const home = mkdtempSync(join(tmpdir(), 'unmoor-cli-'));
  onStop(() => rmSync(home, { recursive: true }));

  function launch(args: string[]) {
    const child = spawn(process.execPath, [join(CHECKOUT, 'bin/unmoor.js'), ...args], {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, KUBECONFIG: join(home, 'no-kubeconfig') },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const seen = { stdout: '', stderr: '', code: undefined as number | null | undefined };
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => (seen.stdout += chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => (seen.stderr += chunk));
    const ended = new Promise<typeof seen>((done) => child.on('close', (code) => done(Object.assign(seen, { code }))));
    const kill = (signal: NodeJS.Signals) => (child.kill(signal), ended);
    onStop(() => kill('SIGKILL'));
    return { seen, ended, kill };
  }

  async function serve() {
    const served = launch(['serve', '--port', '0', '--kubeconfig', hub.hubKubeconfig, ...serveFlags]);
    const { seen } = served;
    const isReady = async () =>
      seen.stdout.includes('\n') && (await request(`${seen.stdout.trim()}/readyz`)).status === 200;
    await soon(() => seen.code !== undefined || isReady()).catch((cause: unknown) => {
      throw new Error(`unmoor did not become ready:\n${seen.stderr}`, { cause });
    });
    if (seen.code !== undefined) throw new Error(`unmoor exited with ${seen.code}:\n${seen.stderr}`);
    return served;
  }

  const crds = await launch(['crds']).ended;
  if (crds.code !== 0) throw new Error(`${CHECKOUT} does not run. Has it been built?\n${crds.stderr}`);
  await hub.installCrds(crds.stdout);
  const access = ['rbac', 'admission-policy'].flatMap((name) => ['-f', join(CHECKOUT, `deploy/${name}.yaml`)]);
  await hub.kubectl('create', '--validate=false', ...access);
  let controller = await serve();

  /** Throws if the controller has exited by itself. */
  function checkRunning() {
    const { code, stderr } = controller.seen;
    if (code !== undefined) throw new Error(`unmoor exited with ${code}:\n${stderr.slice(-4000)}`);
  }

  const start = (...args: string[]) => launch([...args, '--kubeconfig', hub.kubeconfig]);
  const run = (...args: string[]) => start(...args).ended;
  return {
    /** The directory that `--exec` commands run in. */
    home,
    start,
    run,
    async json(...args: string[]) {
      const { stdout, stderr } = await run(...args, '-o', 'json');
      if (!stdout) throw new Error(`unmoor ${args.join(' ')} printed no JSON:\n${stderr}`);
      return JSON.parse(stdout);
    },
    checkRunning,
    /** What the controller has logged since it last started. */
    log: () => controller.seen.stderr,
    async restart(signal: NodeJS.Signals) {
      checkRunning();
      await controller.kill(signal);
      controller = await serve();
    },
  };
}
