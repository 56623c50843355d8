// What today's controllers must make of the stored objects, on either store.
import { readFileSync } from 'node:fs';
import { expect } from '@jest/globals';
import { DRAIN, EVICTION } from '#api/kind';
import { Manager } from '#controllers/manager';
import { BINDING, MEMBER, NAMESPACED_BINDING } from '#kubefleet/kinds';
import type { History } from '#store/history-port';
import { listAll, type Store } from '#store/port';
import { eventually } from '#testing/eventually';
import { binding, eviction } from '#testing/objects';
import { putInto } from '#testing/put';
import { runtime } from '#testing/test-hub';

export const readData = (name: string) => JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'));

interface Upgrade {
  store: Store;
  /** The same store, with only the hub's rights. */
  hubStore: Store;
  history: Pick<History, 'append'>;
  /** When the release that stored the objects was stopped. */
  stoppedAt: string;
}

/** Starts today's controllers a minute after the release stopped, and sees its waiting eviction and its drain through. */
export async function expectWorkToFinish({ store, hubStore, history, stoppedAt }: Upgrade): Promise<void> {
  const startedMs = performance.now();
  const now = () => Date.parse(stoppedAt) + 60_000 + Math.round(performance.now() - startedMs);
  const probe = () => Promise.reject(new Error('no budget here has a gate'));
  const controllers = new Manager({ store: hubStore, runtime: { ...runtime, now }, history, probe });
  const expectStatus = (kind, name: string, status: object) =>
    eventually(async () => expect(await store.get(kind, { name })).toMatchObject({ status }));
  const copies = async () =>
    [...(await listAll(store, BINDING)), ...(await listAll(store, NAMESPACED_BINDING))]
      .map(({ metadata }) => metadata.name)
      .sort();

  controllers.start();
  try {
    // web is PickAll, so only its ledger knows that zone a has lost a copy.
    await putInto(store, eviction('web', 'c5', { dryRun: true }), eviction('pay', 'c3', { dryRun: true }));
    await expectStatus(EVICTION, 'web-off-c5', { phase: 'Blocked', code: 'ZoneDisrupted' });
    await expectStatus(EVICTION, 'pay-off-c3', { phase: 'Blocked', code: 'BudgetExhausted' });
    await expectStatus(EVICTION, 'web-off-c2', { phase: 'Waiting', code: 'ZoneDisrupted' });
    expect(await copies()).toEqual(['api-c4', 'api-c5', 'cache-c5', 'pay-c1', 'pay-c3', 'web-c2', 'web-c5']);

    await putInto(store, binding('web', 'c1'));
    await expectStatus(EVICTION, 'web-off-c2', { phase: 'Evicted', code: 'WithinBudget' });

    await putInto(store, binding('pay', 'c1'));
    await expectStatus(DRAIN, 'upgrade', {
      phase: 'Drained',
      clusters: [
        { name: 'c3', phase: 'Drained', total: 2, evicted: 2 },
        { name: 'c4', phase: 'Drained', total: 1, evicted: 1 },
      ],
    });
    expect(await copies()).toEqual(['api-c5', 'cache-c5', 'pay-c1', 'web-c1', 'web-c5']);
    const cordoned = (await listAll(store, MEMBER)).filter(({ spec }) => spec.taints?.length);
    expect(cordoned.map(({ metadata }) => metadata.name).sort()).toEqual(['c3', 'c4']);
  } finally {
    await controllers.stop();
  }
}
