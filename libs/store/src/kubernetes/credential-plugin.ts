// Runs a kubeconfig's `exec` plugin as kubectl does. @kubernetes/client-node would hide its prompts and give it no input.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { isRecord } from '#api/object';

const SILENT_TIMEOUT_MS = 60_000;
/** A plugin that has printed something is probably waiting for a person, as in a device-code login. */
const PROMPT_TIMEOUT_MS = 15 * 60_000;
const MAX_KEPT_STDERR = 2000;

export interface Plugin {
  readonly exec: {
    readonly apiVersion?: string;
    readonly command?: string;
    readonly args?: string[] | null;
    readonly env?: { name: string; value: string }[] | null;
    readonly installHint?: string;
    readonly interactiveMode?: string;
  };
  /** What the plugin is told about the cluster, if it sets `provideClusterInfo`. */
  readonly cluster?: object;
}

/** The status of an ExecCredential. */
export interface PluginCredential {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

/** One with no expiry is kept until the API server refuses it. */
export function hasExpired({ expirationTimestamp }: PluginCredential): boolean {
  return Date.parse(expirationTimestamp ?? '') <= Date.now();
}

export async function runPlugin({ exec, cluster }: Plugin): Promise<PluginCredential> {
  const { apiVersion, command, args, installHint, interactiveMode } = exec;
  if (!command) throw new Error('its exec section names no command');
  const interactive = interactiveMode !== 'Never' && (process.stdin.isTTY as boolean | undefined) === true;
  if (interactiveMode === 'Always' && !interactive)
    throw new Error(`its plugin ${command} has interactiveMode: Always, and standard input is not a terminal`);
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec: { interactive, cluster } }),
  };
  const child = spawn(command, args ?? [], { env, stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'pipe'] });

  let [stdout, stderr] = ['', ''];
  const late = new AbortController();
  let timer = setTimeout(() => late.abort(), SILENT_TIMEOUT_MS);
  child.stdout.setEncoding('utf8').on('data', (text: string) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (stderr === '') {
      clearTimeout(timer);
      timer = setTimeout(() => late.abort(), PROMPT_TIMEOUT_MS);
    }
    stderr = (stderr + text).slice(-MAX_KEPT_STDERR);
    process.stderr.write(text);
  });
  let code: unknown;
  try {
    [code] = (await once(child, 'close', { signal: late.signal })) as unknown[];
  } catch (cause) {
    child.kill();
    if (late.signal.aborted) throw new Error(`its plugin ${command} did not answer in time`, { cause });
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    throw new Error(`its plugin ${command} is not installed${installHint ? `; ${installHint}` : ''}`, { cause });
  } finally {
    clearTimeout(timer);
  }
  if (code !== 0)
    throw new Error(
      `its plugin ${command} exited with ${String(code)}${stderr.trim() && ': '}${stderr.trim().split('\n').at(-1) ?? ''}`,
    );
  const credential = statusIn(stdout);
  if (credential?.token ?? credential?.clientCertificateData) return credential;
  throw new Error(`its plugin ${command} printed no ExecCredential with a token or a certificate`);
}

function statusIn(output: string): PluginCredential | undefined {
  try {
    const printed: unknown = JSON.parse(output);
    return isRecord(printed) && isRecord(printed.status) ? printed.status : undefined;
  } catch {
    // The parser's message would quote the output, which may hold a token.
    return undefined;
  }
}
