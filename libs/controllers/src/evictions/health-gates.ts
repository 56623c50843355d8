import { idOf } from '#engine/budgets';
import type { Snapshot } from '#engine/model';
import type { GateReading } from '#engine/rules/rule';
import type { Eviction } from '#runtime/cache';
import type { Context } from '#runtime/context';
import type { Ledger } from '#runtime/ledger-writes';
import { readGate, type Prober } from '#runtime/probe/prober';
import { elapsedMs } from '#runtime/runtime';
import type { DecidedEviction } from './decide-in-order.js';

const POLL_MS = 2000;
const READING_LIFETIME_MS = 10_000;

interface Probe {
  /** The UIDs of the evictions that were waiting when the probe began. A later one may not rely on its result. */
  readonly evictions: ReadonlySet<string>;
  /** The ledger's version and the gates' settings when the probe began. */
  readonly basis: string;
  endedMs?: number;
  /** By budget id. Unset while the probe runs, and again once a round has used them. */
  readings?: ReadonlyMap<string, GateReading>;
}

function basisOf({ budgets }: Snapshot, ledger: Ledger | undefined): string {
  const gated = budgets.filter(({ rules }) => rules.healthGate);
  const gates = gated.map((budget) => JSON.stringify([idOf(budget), budget.rules.healthGate]));
  return JSON.stringify([ledger?.metadata.resourceVersion, gates.sort()]);
}

/** Probes health gates between rounds, so that a slow gate holds up no worker. A placement has one probe at a time. */
export class HealthGates {
  private readonly probes = new Map<string, Probe>();

  constructor(
    private readonly prober: Prober,
    private readonly context: Context,
    private readonly requeue: (key: string) => void,
  ) {}

  /** When an eviction that needs a reading should next get a round. */
  dueAtMs(key: string, eviction: Eviction, waitUntilMs: number): number {
    const probe = this.probes.get(key);
    if (!probe) return 0;
    if (probe.endedMs === undefined) return Infinity;
    const wasRefused = probe.evictions.has(eviction.metadata.uid) && eviction.status?.code === 'HealthGateClosed';
    return wasRefused && !probe.readings ? Math.min(probe.endedMs + POLL_MS, waitUntilMs) : 0;
  }

  probe(snapshot: Snapshot, ledger: Ledger | undefined, needProbe: readonly DecidedEviction[]): void {
    const running = this.probes.has(snapshot.name) && this.probes.get(snapshot.name)?.endedMs === undefined;
    if (needProbe.length === 0 || running) return;
    const gated = needProbe.flatMap(({ decision }) => (decision.action === 'probe' ? decision.gates : []));
    const budgets = new Map(gated.map((budget) => [idOf(budget), budget]));
    const evictions = new Set(needProbe.map(({ eviction }) => eviction.metadata.uid));
    const probe: Probe = { evictions, basis: basisOf(snapshot, ledger) };
    this.probes.set(snapshot.name, probe);
    void Promise.all(
      [...budgets].map(async ([id, budget]) => [id, await readGate(this.prober, budget, this.context.signal)] as const),
    ).then((readings) => {
      probe.endedMs = this.context.runtime.now();
      probe.readings = new Map(readings);
      this.requeue(snapshot.name);
    });
  }

  /** Only one round gets the readings. They are discarded if they are old, or the ledger or a gate has changed. */
  take(snapshot: Snapshot, ledger: Ledger | undefined): (eviction: Eviction) => Probe['readings'] {
    const probe = this.probes.get(snapshot.name);
    const readings = probe?.readings;
    if (!probe || !readings) return () => undefined;
    probe.readings = undefined;
    const ageMs = elapsedMs(probe.endedMs ?? 0, this.context.runtime.now());
    const isValid = ageMs < READING_LIFETIME_MS && probe.basis === basisOf(snapshot, ledger);
    return ({ metadata }) => (isValid && probe.evictions.has(metadata.uid) ? readings : undefined);
  }

  forget(key: string): void {
    this.probes.delete(key);
  }
}
