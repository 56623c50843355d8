// Fleets made straight from manifests, for tests that need no store.
import { decide } from '#engine/decide';
import { currentSnapshot } from '#fleet/assess';
import { Fleet, FLEET_KINDS } from '#fleet/fleet';
import { agentStatus, binding, member, placement } from './objects.js';

export const NOW = Date.parse('2026-03-04T12:00:00Z');
export const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();

export const live = (name: string, options = {}) =>
  member(name, { status: agentStatus({ heartbeatMs: NOW }), ...options });
export const silent = (name: string, options = {}) =>
  live(name, { status: agentStatus({ heartbeatMs: NOW - 301_000 }), ...options });

export function placed(key: string, policy: object | undefined, clusters: string[]): any[] {
  return [...clusters.map((name) => live(name)), placement(key, policy), ...clusters.map((name) => binding(key, name))];
}

export function putIn(fleet: Fleet, ...manifests: any[]): Fleet {
  for (const manifest of manifests.flat(3)) {
    const { name, namespace = '' } = manifest.metadata;
    const metadata = {
      uid: `${namespace}${name}-uid`,
      generation: 1,
      resourceVersion: '1',
      creationTimestamp: ago(9999),
      ...manifest.metadata,
    };
    fleet.set(
      FLEET_KINDS.find(({ kind }) => kind === manifest.kind)!,
      metadata,
      { ...manifest, metadata },
    );
  }
  return fleet;
}

/** A later manifest replaces an earlier one of the same name. */
export const fleetOf = (...manifests: any[]) => putIn(new Fleet('kubernetes'), ...manifests);

/** A fleet as a running hub holds it, with a clock that the test moves. */
export function watchedFleet(...manifests: any[]) {
  const clock = { nowMs: NOW };
  const fleet = putIn(new Fleet('kubernetes', { now: () => clock.nowMs }), ...manifests);
  return { fleet, clock };
}

export function ledger(key: string, spec: object): any {
  return { kind: 'DisruptionLedger', metadata: { name: `${key}-uid` }, spec: { placement: key, counter: 1, ...spec } };
}

export function reservation(key: string, slot: string) {
  const copy = { name: `${key}-${slot}`, uid: `${key}-${slot}-uid`, resourceVersion: '1' };
  return {
    holder: { name: 'earlier', uid: 'earlier-uid' },
    copy,
    slot,
    at: ago(1),
    verdict: { code: 'WithinBudget', message: '' },
  };
}

/** The verdict on evicting `web` from the cluster, flattened. */
export function verdictOn(fleet: Fleet, slot: string, { key = 'web', nowMs = NOW, ...request }: any = {}) {
  const { explanation, ...decision } = decide(currentSnapshot(fleet, key, nowMs), { slot, ...request }, nowMs);
  const recheckAtMs = decision.action === 'report' ? decision.recheckAtMs : undefined;
  return { ...decision, ...explanation, granted: decision.action === 'evict', recheckAtMs };
}
