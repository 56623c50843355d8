import { expect, test } from '@jest/globals';
import { budget, clusterNames, eviction, pickN } from '#testing/objects';
import { placed, useHub } from '#testing/test-hub';

const hub = useHub();

test("100 forced evictions under 20 refusing budgets keep their ledger within etcd's limit", async () => {
  const [key, clusters] = ['w'.repeat(60), clusterNames(100)];
  const budgets = clusterNames(20, 'b'.repeat(240)).map((name) =>
    budget(name, { placementName: key, minAvailable: 100 }),
  );
  const evictions = clusters.map((name) => eviction(key, name, { force: true, reason: 'fire' }));
  await hub.put(placed(key, pickN(100), clusters), budgets, evictions);
  await hub.start();
  for (const { metadata } of evictions) {
    const { phase, overridden } = await hub.status(metadata.name);
    expect([phase, overridden.length]).toEqual(['Evicted', 20]);
  }
}, 180_000);
