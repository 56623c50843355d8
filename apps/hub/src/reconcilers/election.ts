import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Election } from '#runtime/leader-election';
import { DEFAULT_LEASE_MS, DEFAULT_NAMESPACE, type HubOptions } from '../config/hub-options.js';

const POD_NAMESPACE_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/namespace';

export function electionOf(options: HubOptions): Election | undefined {
  const { leaderElect, leaderElectNamespace, leaderElectLeaseMs = DEFAULT_LEASE_MS, inCluster } = options;
  if (!leaderElect) return undefined;
  // With a kubeconfig, our pod may run in another cluster than the hub, so its namespace means nothing there.
  const own = inCluster && existsSync(POD_NAMESPACE_FILE) ? readFileSync(POD_NAMESPACE_FILE, 'utf8').trim() : '';
  return {
    lease: { name: 'unmoor', namespace: leaderElectNamespace ?? (own || DEFAULT_NAMESPACE) },
    identity: `${hostname()}_${randomBytes(4).toString('hex')}`,
    leaseSeconds: Math.ceil(leaderElectLeaseMs / 1000),
  };
}
