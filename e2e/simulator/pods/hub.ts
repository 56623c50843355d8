// The real guard and upkeep in a process that may die, on a network that delays and loses.
import { ApiError } from '#api/errors';
import { LEDGER, POD_BUDGET } from '#api/kind';
import { MEMBER } from '#kubefleet/kinds';
import type { PodFacts } from '#pods/decision/pod';
import type { MemberClient } from '#pods/members/member-client';
import { podReconcilers } from '#pods/pod-budget-reconciler';
import { PodGuard } from '#pods/pod-guard';
import { Cache } from '#runtime/cache';
import type { Runtime } from '#runtime/runtime';
import type { Store } from '#store/port';
import type { Timeline } from '#testing/timeline';
import type { Dice } from '../dice.js';
import type { Seat } from './check.js';

export interface Scene {
  readonly dice: Dice;
  readonly timeline: Timeline;
  readonly store: Store;
  readonly seats: readonly Seat[];
  /** Members that no hub can reach. */
  readonly away: Set<string>;
  /** Whether a fault of this likelihood strikes now. */
  readonly strikes: (fault: string, probability: number) => boolean;
}

const OWNER = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' };
const quiet = () => undefined;

export function startHub({ dice, timeline, store, seats, away, strikes }: Scene) {
  const stopping = new AbortController();
  const { signal } = stopping;
  const after = (delayMs: number, task: () => void) => timeline.after(delayMs, () => signal.aborted || task());
  const skewMs = dice.between(-2000, 2000);
  const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
  const runtime: Runtime = { now: () => timeline.nowMs + skewMs, after, random: dice.random, log };
  const delayMs = () => (strikes('slow request', 0.01) ? dice.spread(50, 20_000) : dice.between(1, 8));

  const send = <T>(act: () => T | Promise<T>) =>
    new Promise<T>((resolve, reject) => {
      const lost = strikes('lost reply', 0.01);
      if (lost) after(20, () => reject(new ApiError('Unavailable', 'no reply')));
      if (signal.aborted) return;
      timeline.after(lost ? dice.spread(1, 20_000) : delayMs(), () => {
        const result = Promise.resolve().then(act);
        const reply = () => lost || after(delayMs(), () => resolve(result));
        result.then(reply, reply);
      });
    });

  const link = {
    mode: 'kubernetes',
    ...Object.fromEntries(
      ['get', 'list', 'create', 'update', 'patch', 'delete'].map((verb) => [
        verb,
        (...args: unknown[]) => send(() => store[verb](...args)),
      ]),
    ),
    watch: (kind, since, onChange, until) => {
      let dueMs = 0;
      const deliver = (change) => {
        dueMs = Math.max(dueMs, timeline.nowMs + (strikes('lagging watch', 0.1) ? dice.spread(50, 60_000) : 2));
        after(dueMs - timeline.nowMs, () => until.aborted || onChange(change));
      };
      return store.watch(kind, since, deliver, until);
    },
  } as Store;

  const memberOf = (cluster: string): MemberClient => {
    const own = seats.filter((seat) => seat.cluster === cluster);
    const pods = () =>
      own.flatMap(({ pod, shard }): PodFacts[] =>
        pod ? [{ ...pod, labels: { shard: `s${shard}` }, owner: OWNER }] : [],
      );
    const read = <T>(act: () => T) => (away.has(cluster) ? new Promise<T>(quiet) : send(act));
    return {
      pod: (_, name) => read(() => pods().find((pod) => pod.name === name)),
      pods: () => read(pods),
      scalerOf: (_, owner) => Promise.resolve(owner),
      scaleOf: () => read(() => ({ replicas: own.length })),
      // A watch that stalls at once and for ever: nothing that it shows may reach a ledger.
      watch: () => ({ pods: new Map(pods().map((pod) => [pod.name, pod])), synced: true }),
    };
  };
  const members = new Map(seats.map(({ cluster }) => [cluster, memberOf(cluster)]));

  const cache = new Cache({ store: link, runtime, listUpTo: dice.pick(0, 25) }, [MEMBER, LEDGER, POD_BUDGET], signal);
  const context = { store: link, runtime, cache, signal };
  const noGate = () => Promise.reject(new Error('no budget here has a health gate'));
  const guard = new PodGuard(
    context,
    { names: () => [...members.keys()], get: (name) => members.get(name)! },
    noGate,
    quiet,
  );
  for (const reconciler of podReconcilers(context, guard)) reconciler.start();
  void cache.run();
  return { guard, signal, kill: () => stopping.abort() };
}
