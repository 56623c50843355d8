import { describe, expect, test } from '@jest/globals';
import { LEDGER } from '#api/kind';
import { BINDING, MEMBER } from '#kubefleet/kinds';
import { listAll } from '#store/port';
import { eventually } from '#testing/eventually';
import {
  binding,
  budget,
  CLEANUP,
  available,
  STARTING,
  FAILED,
  member,
  pickAll,
  pickN,
  placement,
  SHARD,
  ZONE,
} from '#testing/objects';
import { useHub } from '#testing/test-hub';

const hub = useHub();

/** A cluster's name gives its zone and shard: b1 is in zone b and holds shard 1. */
const memberIn = (name: string) => member(name, { labels: { [ZONE]: name[0], [SHARD]: name[1] } });
const NINE = ['a', 'b', 'c'].flatMap((zone) => ['0', '1', '2'].map((shard) => zone + shard));

async function start(policy: object, rules: object, options = {}) {
  await hub.put(
    NINE.map(memberIn),
    placement('db', policy),
    NINE.map((name) => binding('db', name, options)),
    budget('db', rules),
  );
  await hub.start();
}

const place = (...names: string[]) =>
  hub.put(
    names.map(memberIn),
    names.map((name) => binding('db', name)),
  );
const originals = async () => (await hub.clustersOf('db')).filter((name) => NINE.includes(name));
const released = () =>
  eventually(async () => (await listAll(hub.store, LEDGER)).every(({ spec }) => !spec.reservations));

describe('zones', () => {
  const zones = (more = {}) => ({ zones: { topologyKey: ZONE, ...more } });

  test('one zone goes together, and the next when it has its copies back or the placement is whole, and has settled', async () => {
    await start(pickN(9), zones({ settleSeconds: 2 }), { finalizers: [CLEANUP] });
    await Promise.all(NINE.map((name) => hub.queue('db', name)));
    await eventually(async () => expect(await originals()).toHaveLength(6));
    const zonesLeft = async () => [...new Set((await originals()).map((name) => name[0]!))];
    const [second, third] = await zonesLeft();
    const first = ['a', 'b', 'c'].find((zone) => zone !== second && zone !== third)!;
    expect(await zonesLeft()).toHaveLength(2);

    await hub.finishDeletions('db');
    await released();
    await hub.stopAll();
    await hub.start();
    expect((await hub.ask('db', `${second}0`)).message).toContain(`db has 3 of 3 copies down (${first}0 was evicted, `);

    await place(`${first}7`, `${first}8`);
    expect(await hub.ask('db', `${second}0`)).toMatchObject({
      code: 'ZoneDisrupted',
      message: expect.stringContaining('1 of 3 copies down'),
    });
    const backMs = Date.now();
    await place(`${first}9`);
    await eventually(async () => expect(await originals()).toHaveLength(3));
    const [last] = await zonesLeft();
    const next = last === second ? third : second;
    expect(await zonesLeft()).toHaveLength(1);
    expect(Date.parse((await hub.status(`db-off-${next}0`)).decidedAt)).toBeGreaterThanOrEqual(backMs + 2000);

    // These replacements land in another zone, and the evicted bindings are still leaving.
    await place('d0', 'd1', 'd2');
    await eventually(async () => expect(await originals()).toEqual([]));
  });

  test('a copy that fails by itself in another zone stops the zone under way', async () => {
    await start(pickN(9), zones());
    await hub.evict('db', 'a0');
    await hub.put(binding('db', 'c1', { conditions: FAILED }));
    const name = await hub.queue('db', 'a1');
    expect((await hub.status(name, 'ZoneDisrupted')).message).toContain(
      '(c1 is not available, with NotAllWorkHaveBeenApplied) in zone c',
    );
    await hub.put(binding('db', 'c1'));
    await hub.status(name, 'Evicted');
  });

  test('a binding that someone else deleted counts as another disrupted zone', async () => {
    await start(pickN(9), zones());
    await hub.store.delete(BINDING, { name: 'db-b0' });
    expect(await hub.evict('db', 'a0')).toMatchObject({
      code: 'ZoneDisrupted',
      message: expect.stringContaining('missing 1 of its 9'),
    });
    await place('b0');
    expect(await hub.evict('db', 'a0')).toMatchObject({ phase: 'Evicted' });
  });

  test("a percentage is of the zone's copies, counting those evicted", async () => {
    await start(pickN(9), zones({ maxUnavailable: '50%' }));
    const codes: string[] = [];
    for (const name of ['a0', 'a1', 'a2']) codes.push((await hub.evict('db', name)).code);
    expect(codes).toEqual(['WithinBudget', 'WithinBudget', 'ZoneDisrupted']);
  });

  test('for PickAll the refusal names the clusters to bring back, and one that leaves the fleet is not waited for', async () => {
    await start(pickAll(), zones());
    await Promise.all([hub.evict('db', 'a0'), hub.evict('db', 'a2')]);
    const name = await hub.queue('db', 'b0');
    expect((await hub.status(name, 'ZoneDisrupted')).message).toMatch(/bring back a0 and a2$/);
    await place('a0');
    await hub.status(name, ({ message }) => message.endsWith('bring back a2'));
    await hub.store.delete(MEMBER, { name: 'a2' });
    await hub.status(name, 'Evicted');
  });

  test('for PickAll, an old copy that was restarting makes up for nothing', async () => {
    await start(pickAll(), zones());
    await hub.put(binding('db', 'a1', { conditions: STARTING }));
    await hub.evict('db', 'a0');
    await released();
    await place('a1');
    expect((await hub.ask('db', 'b0')).message).toMatch(/bring back a0$/);
  });

  test('a cluster without the label refuses until it is labelled', async () => {
    await start(pickN(9), zones());
    await hub.put(member('c2'));
    const name = await hub.queue('db', 'a0');
    expect((await hub.status(name, 'TopologyUnknown')).message).toContain(`${ZONE}, which c2 lacks`);
    await hub.put(memberIn('c2'));
    await hub.status(name, 'Evicted');
  });

  test('changing the topology key does not forget what was evicted', async () => {
    await start(pickAll(), zones());
    await hub.evict('db', 'a0');
    await released();
    await hub.put(budget('db', zones({ topologyKey: SHARD })));
    expect([(await hub.ask('db', 'a1')).code, (await hub.ask('db', 'b0')).code]).toEqual([
      'ZoneDisrupted',
      'WithinBudget',
    ]);
  });
});

describe('partitions', () => {
  const partitions = (more = {}) => ({ partitions: { topologyKey: SHARD, ...more } });

  test('different shards go together from any zone, and two copies of one shard never do', async () => {
    await start(pickN(9), partitions());
    const statuses = await Promise.all(['a0', 'b1'].map((name) => hub.evict('db', name)));
    expect(statuses.map(({ phase }) => phase)).toEqual(['Evicted', 'Evicted']);
    await released();
    const name = await hub.queue('db', 'c0');
    expect((await hub.status(name, 'PartitionDisrupted')).message).toContain(
      'partition 0 of db has 1 of 3 copies down (a0 was evicted)',
    );

    // The placement is whole again, but shard 0 is not.
    await place('d1', 'd2');
    expect(await hub.ask('db', 'c0')).toMatchObject({ code: 'PartitionDisrupted' });
    await place('d0');
    await hub.status(name, 'Evicted');
  });

  test('of one shard filed at once, the last copy stays', async () => {
    await start(pickN(9), partitions({ maxUnavailable: '100%' }));
    const statuses = await Promise.all(['a0', 'b0', 'c0'].map((name) => hub.evict('db', name)));
    expect(statuses.filter(({ phase }) => phase !== 'Evicted')).toMatchObject([
      { message: expect.stringContaining('only available copy') },
    ]);
  });

  test('a partition settles after it regains a copy, and others do not wait for it', async () => {
    await start(pickN(9), partitions({ settleSeconds: 600 }));
    await hub.evict('db', 'a0');
    await place('d0');
    expect((await hub.ask('db', 'b0')).message).toContain('lets it settle for 600s');
    expect(await hub.ask('db', 'b1')).toMatchObject({ phase: 'WouldEvict' });
  });

  test.each(['Warn', 'Enforce'])(
    "another budget's minReadySeconds (%s) does not make old copies look new",
    async (enforcement) => {
      const young = available(new Date().toISOString());
      await start(pickN(9), partitions(), { conditions: young });
      const patient = { placementName: 'db', ...partitions(), enforcement };
      await hub.put(budget('patient', { ...patient, minReadySeconds: 7200 }));
      // Every copy is too young for that budget, so only force takes one.
      expect(await hub.evict('db', 'a0', { force: true, reason: 'test' })).toMatchObject({ phase: 'Evicted' });
      await hub.put(budget('patient', patient));
      await place('d1');
      await released();
      expect(await hub.ask('db', 'b0')).toMatchObject({ code: 'PartitionDisrupted' });
    },
  );

  test('with zones too, both must hold', async () => {
    await start(pickN(9), { ...partitions(), zones: { topologyKey: ZONE } });
    await hub.evict('db', 'a0');
    expect([(await hub.ask('db', 'b1')).code, (await hub.ask('db', 'a1')).code]).toEqual([
      'ZoneDisrupted',
      'WithinBudget',
    ]);
  });
});
