import { ApiError } from '#api/errors';
import { isRecord } from '#api/object';
import { parseKubeconfig } from '#store/kubernetes/kubeconfig';

/** Any other field could let whoever may write the Secret run a plugin, or read a file, in unmoor's process. */
const ALLOWED = {
  cluster: [
    'server',
    'certificate-authority-data',
    'tls-server-name',
    'insecure-skip-tls-verify',
    'disable-compression',
    'extensions',
  ],
  user: ['token', 'client-certificate-data', 'client-key-data', 'extensions'],
};

/** Parses a kubeconfig, and rejects one with any other field. No error message quotes a value from it. */
export function parseSelfContained(text: string, source: string): Record<string, unknown> {
  const fields = parseKubeconfig(text, `the kubeconfig in ${source}`);
  if (!isRecord(fields)) throw new ApiError('Invalid', `${source} needs a kubeconfig under the key "kubeconfig"`);
  for (const [part, allowed] of Object.entries(ALLOWED)) {
    const entries = fields[`${part}s`];
    for (const entry of Array.isArray(entries) ? entries.filter(isRecord) : []) {
      const other = Object.keys(isRecord(entry[part]) ? entry[part] : {}).find((field) => !allowed.includes(field));
      if (other === undefined) continue;
      const fix = 'a kubeconfig in a Secret may hold only a server, a token and certificates as data';
      throw new ApiError('Invalid', `${source} sets ${JSON.stringify(other.slice(0, 40))} for a ${part}; ${fix}`);
    }
  }
  return fields;
}
