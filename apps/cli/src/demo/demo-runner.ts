import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '#api/errors';
import { shellLine } from '#api/shell';
import { print, styled } from '../output/print.js';
import { wrap } from '../output/screen.js';

export const PACKAGE_DIRECTORY = dirname(createRequire(import.meta.url).resolve('#package'));

const STEP_PAUSE_MS = 1200;
const POLL_MS = 50;
/** A step takes this long only if something is broken. */
const STEP_TIMEOUT_MS = 120_000;
const TEXT_WIDTH = 100;

export function demoError(what: string): ApiError {
  return new ApiError('Unavailable', `the demo went wrong: ${what}`);
}

/** Prints the demo's narration, and runs real `unmoor` commands against the demo's server. */
export class DemoRunner {
  private child?: ChildProcess;
  private stepCount = 0;

  constructor(
    private readonly server: string,
    private readonly signal: AbortSignal,
  ) {
    process.once('exit', () => this.child?.kill('SIGKILL'));
  }

  narrate(text: string): void {
    print(...wrap(text, Math.min(TEXT_WIDTH, (process.stdout.columns || Infinity) - 1)));
  }

  async step(title: string, text: string): Promise<void> {
    if (process.stdout.isTTY) await sleep(STEP_PAUSE_MS, undefined, { signal: this.signal });
    print('', styled('bold', `${++this.stepCount}. ${title}`));
    this.narrate(text);
  }

  /** Runs `unmoor` with the arguments. Its stderr goes to stdout, because its progress is part of the demo. */
  async run(args: string[], expectedCode = 0): Promise<void> {
    print('', styled('prompt', `$ ${shellLine('unmoor', ...args)}`));
    const child = (this.child = spawn(process.execPath, [join(PACKAGE_DIRECTORY, 'bin', 'unmoor.js'), ...args], {
      cwd: PACKAGE_DIRECTORY,
      env: { ...process.env, UNMOOR_SERVER: this.server, UNMOOR_TOKEN: '' },
      stdio: ['ignore', process.stdout, process.stdout],
      timeout: STEP_TIMEOUT_MS,
    }));
    const [code] = (await once(child, 'exit', { signal: this.signal })) as [number | null];
    if (code !== expectedCode)
      throw demoError(`${args[0] ?? ''} exited with ${code ?? 'a signal'}, not ${expectedCode}`);
  }

  async waitFor(what: string, condition: () => Promise<boolean>): Promise<void> {
    for (const untilMs = performance.now() + STEP_TIMEOUT_MS; !(await condition());) {
      if (performance.now() > untilMs) throw demoError(`it waited in vain until ${what}`);
      await sleep(POLL_MS, undefined, { signal: this.signal });
    }
  }

  async killCommand(): Promise<void> {
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit');
  }
}
