import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';

/**
 * The command gets a process group of its own, so that a Ctrl-C meant to detach cannot cut an upgrade short. A guard
 * in that group ends it if our pipe closes without a word, so that it cannot outlive even a SIGKILL and meet a rerun.
 */
const GUARDED = '{ read -r _ <&3 || kill 0; } >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-';
const MAX_LINE_LENGTH = 8192;
/** Something that the command left running may hold its output open. */
const LAST_OUTPUT_MS = 1000;

export interface ShellCommand {
  /** Undefined on success, and otherwise completes "the command …". */
  readonly failure: Promise<string | undefined>;
  kill(signal: NodeJS.Signals): void;
}

/** The cluster's name reaches the command only through the environment, so it is never read as shell. */
export function startCommand(command: string, cluster: string, onLine: (line: string) => void): ShellCommand {
  const child = spawn('/bin/sh', ['-c', GUARDED, 'unmoor', command], {
    env: { ...process.env, UNMOOR_CLUSTER: cluster },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const guard = (child.stdio[3] as Writable).on('error', () => undefined);
  const outputs = [child.stdout, child.stderr] as Readable[];
  const relayed = Promise.all(outputs.map((output) => relay(output, onLine)));
  let killed = false;

  const end = async (): Promise<string | undefined> => {
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
    guard.end(killed ? '' : '\n');
    const overdue = setTimeout(() => outputs.forEach((output) => output.destroy()), LAST_OUTPUT_MS);
    await relayed;
    clearTimeout(overdue);
    // A command may answer SIGTERM by tidying up and exiting with 0.
    if (killed) return 'was stopped';
    return code === 0 ? undefined : signal ? `was ended by ${signal}` : `exited with ${code ?? ''}`;
  };
  return {
    failure: end().catch((error: unknown) => `could not be started (${String(error)})`),
    kill: (signal) => {
      if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
      killed = true;
      process.kill(-child.pid, signal);
    },
  };
}

function relay(output: Readable, onLine: (line: string) => void): Promise<void> {
  let rest = '';
  const tell = (line: string): void => {
    if (line !== '') onLine(stripVTControlCharacters(line));
  };
  output.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = (rest + chunk).split(/[\r\n]/);
    rest = (lines.at(-1)?.length ?? 0) > MAX_LINE_LENGTH ? '' : (lines.pop() ?? '');
    lines.forEach(tell);
  });
  return new Promise((resolve) =>
    output.on('close', () => {
      tell(rest);
      resolve();
    }),
  );
}
