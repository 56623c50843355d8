import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { binary } from '#testing/daemon';

export const DEPLOY = fileURLToPath(new URL('../../deploy', import.meta.url));
export const CHART = join(DEPLOY, 'chart');
export const IMAGE = ['--set', 'image.repository=registry.example/unmoor'];

/** Resolves to stdout, or rejects with stderr. It finds no kubeconfig but the one given. */
export function runHelm(home: string, args: string[], kubeconfig = join(home, 'no-kubeconfig')): Promise<string> {
  const options = { env: { HOME: home, KUBECONFIG: kubeconfig }, maxBuffer: 2 ** 26 };
  return new Promise((resolve, reject) => {
    execFile(binary('helm'), args, options, (error, stdout, stderr) =>
      error ? reject(new Error(stderr || error.message)) : resolve(stdout),
    );
  });
}
