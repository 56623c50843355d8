import { existsSync } from 'node:fs';
import { join } from 'node:path';

type Part = 'hubagent' | 'memberagent' | 'fleet' | 'evictioncontroller' | 'crds';

/** A program, or the CRDs, of a KubeFleet that the user has built. docs/kubefleet.md says what the directory holds. */
export function findKubeFleet(part: Part): string | undefined {
  const { KUBEFLEET_DIR: directory } = process.env;
  return directory && existsSync(join(directory, part)) ? join(directory, part) : undefined;
}

export function kubeFleet(part: Part): string {
  const path = findKubeFleet(part);
  if (!path) throw new Error(`set KUBEFLEET_DIR to a directory that holds KubeFleet's ${part}; see docs/kubefleet.md`);
  return path;
}
