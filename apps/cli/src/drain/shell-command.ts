import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';

/**
 * The command gets its own process group, so that a Ctrl-C meant to detach cannot interrupt an upgrade. A watchdog in
 * that group reads file descriptor 3, and kills the group if the pipe closes before a line arrives. So even if unmoor
 * gets SIGKILL, the command does not live on and overlap with a rerun.
 */
const WATCHDOG_SCRIPT = '{ read -r _ <&3 || kill 0; } >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-';
const MAX_LINE_LENGTH = 8192;
/** How long to wait for output after the command exits. A background process of its may keep the pipes open. */
const OUTPUT_GRACE_MS = 1000;

export interface ShellCommand {
  /** Resolves to undefined on success, and otherwise to words that complete "the command …". */
  readonly failure: Promise<string | undefined>;
  kill(signal: NodeJS.Signals): void;
}

/** The cluster's name reaches the command only through the environment, so it is never read as shell. */
export function startCommand(command: string, cluster: string, onLine: (line: string) => void): ShellCommand {
  const child = spawn('/bin/sh', ['-c', WATCHDOG_SCRIPT, 'unmoor', command], {
    env: { ...process.env, UNMOOR_CLUSTER: cluster },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const watchdog = (child.stdio[3] as Writable).on('error', () => undefined);
  const outputs = [child.stdout, child.stderr] as Readable[];
  const relayed = Promise.all(outputs.map((output) => relay(output, onLine)));
  let killed = false;

  const end = async (): Promise<string | undefined> => {
    const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
    watchdog.end(killed ? '' : '\n');
    const timeout = setTimeout(() => outputs.forEach((output) => output.destroy()), OUTPUT_GRACE_MS);
    await relayed;
    clearTimeout(timeout);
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
  const emit = (line: string): void => {
    if (line !== '') onLine(stripVTControlCharacters(line));
  };
  output.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = (rest + chunk).split(/[\r\n]/);
    rest = (lines.at(-1)?.length ?? 0) > MAX_LINE_LENGTH ? '' : (lines.pop() ?? '');
    lines.forEach(emit);
  });
  return new Promise((resolve) =>
    output.on('close', () => {
      emit(rest);
      resolve();
    }),
  );
}
