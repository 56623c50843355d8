import { messageOf, ignoreErrors } from '#api/errors';
import { typeOf, type Kind } from '#api/kind';
import { keyOf, timestamp, type Manifest, type ObjectRef, type Stored } from '#api/object';
import type { Context } from './context.js';
import { elapsedMs, sleep } from './runtime.js';

type Lease = Manifest<{
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  acquireTime?: string;
  renewTime?: string;
  leaseTransitions?: number;
}>;

export const LEASE: Kind<Lease> = {
  kind: 'Lease',
  apiVersion: 'coordination.k8s.io/v1',
  plural: 'leases',
  namespaced: true,
};

/** The fractions of the lease's duration between renewals, and between attempts to acquire it. */
const RENEW_SHARE = 0.2;
const RETRY_SHARE = 0.06;

export interface Election {
  readonly lease: Required<ObjectRef>;
  /** Unique to this process. */
  readonly identity: string;
  /** How long a leader may be silent before another takes over. Default 15. */
  readonly leaseSeconds?: number;
}

/**
 * Runs `lead` whenever this replica holds the lease, until the context's signal aborts, and then releases the lease.
 * It only saves work: the ledger upholds the budgets even when two replicas both believe that they lead.
 */
export async function campaign(
  context: Context,
  election: Election,
  lead: (signal: AbortSignal) => Promise<void>,
  onProblem: (problem: string | undefined) => void,
): Promise<void> {
  const { store, cache, runtime, signal } = context;
  const { lease: ref, identity, leaseSeconds = 15 } = election;
  let term: { over: AbortController; ended: Promise<void> } | undefined;
  let observed: { lease?: Stored<Lease>; sinceMs: number } = { sinceMs: runtime.now() };
  let renewedMs = -Infinity;

  const acquireOrRenew = async (): Promise<boolean> => {
    // A replica whose CRDs are too old can decide nothing, so it leaves the lease to an older replica that can.
    if (cache.crdProblems.length > 0) return false;
    const lease = await store.get(LEASE, ref);
    // The lease's age is measured on this replica's own clock, so the replicas' clocks need not agree.
    if (lease?.metadata.resourceVersion !== observed.lease?.metadata.resourceVersion)
      observed = { lease, sinceMs: runtime.now() };
    const { holderIdentity: holder, leaseDurationSeconds = leaseSeconds, leaseTransitions = 0 } = lease?.spec ?? {};
    if (holder && holder !== identity && elapsedMs(observed.sinceMs, runtime.now()) < leaseDurationSeconds * 1000)
      return false;

    // A Lease takes its times in microseconds.
    const renewTime = timestamp(runtime.now()).replace('Z', '000Z');
    const spec = { ...lease?.spec, holderIdentity: identity, leaseDurationSeconds: leaseSeconds, renewTime };
    if (holder !== identity)
      Object.assign(spec, { acquireTime: renewTime, leaseTransitions: lease ? leaseTransitions + 1 : 0 });
    const write = lease
      ? store.update(LEASE, { ...lease, spec })
      : store.create(LEASE, { ...typeOf(LEASE), metadata: ref, spec });
    const written = await ignoreErrors(write, 'Conflict', 'AlreadyExists');
    if (written) [observed, renewedMs] = [{ lease: written, sinceMs: runtime.now() }, runtime.now()];
    return written !== undefined;
  };

  const endTerm = async (): Promise<void> => {
    term?.over.abort();
    await term?.ended;
    term = undefined;
  };

  while (!signal.aborted) {
    let problem: string | undefined;
    const isLeader = await acquireOrRenew().catch((error: unknown) => {
      problem = `cannot take or renew the lease ${keyOf(ref)}: ${messageOf(error)}`;
      runtime.log.warn({}, problem);
      return elapsedMs(renewedMs, runtime.now()) < leaseSeconds * 1000;
    });
    onProblem(problem);
    if (isLeader !== (term !== undefined)) runtime.log.info({ identity }, isLeader ? 'leading' : 'standing by');
    if (!isLeader) await endTerm();
    else if (!term) {
      const over = new AbortController();
      term = { over, ended: lead(over.signal) };
    }
    await sleep(runtime, leaseSeconds * 1000 * (isLeader ? RENEW_SHARE : RETRY_SHARE), signal);
  }

  await endTerm();
  const { lease } = observed;
  if (lease?.spec.holderIdentity !== identity) return;
  await store.update(LEASE, { ...lease, spec: { ...lease.spec, holderIdentity: '' } }).catch(() => undefined);
}
