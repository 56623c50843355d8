import { expect, test } from '@jest/globals';
import type { Store } from '#store/port';
import { simulatePods, type Sabotage } from './simulate.js';

const SEEDS = 8;

test(`${SEEDS} seeds of pod evictions break no budget, and all end`, async () => {
  const seen = new Set<string>();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { violations, counts } = await simulatePods(seed);
    expect({ seed, violations }).toEqual({ seed, violations: [] });
    for (const what of Object.keys(counts)) seen.add(what);
  }
  const faults = ['slow request', 'lost reply', 'lagging watch', 'late delete', 'hub crash', 'member away', 'dry run'];
  const codes = [
    'WithinBudget',
    'BudgetExhausted',
    'ZoneDisrupted',
    'PartitionDisrupted',
    'AlreadyReserved',
    'ViewStale',
  ];
  expect([...seen]).toEqual(expect.arrayContaining([...faults, ...codes]));
});

const lastWriteWins = (store: Store): Store =>
  Object.assign(Object.create(store), {
    update: async (kind, object) =>
      store.update(kind, { ...object, metadata: (await store.get(kind, object.metadata))!.metadata }),
  });

test.each<[string, Sabotage, number]>([
  ['a delete that lands after its hold', { requestLifeMs: 120_000 }, 1],
  ['a ledger with no version check', { wrap: lastWriteWins }, 16],
])('the check catches %s', async (_, sabotage, likely) => {
  let found: string | undefined;
  for (let seed = likely; seed <= 100 && !found; seed++)
    found = (await simulatePods(seed, sabotage)).violations.find((text) => text.includes('broken'));
  expect(found).toMatch(/are down/);
});
