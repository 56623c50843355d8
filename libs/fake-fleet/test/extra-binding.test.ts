// Does to the fake fleet what was done to KubeFleet's agents in a recording, and expects the bindings to go the same way.
import { expect, test } from '@jest/globals';
import { BINDING, PLACEMENT } from '#kubefleet/kinds';
import { witness } from '#testing/binding-witness';
import { eventually } from '#testing/eventually';
import { binding, member, pickN, placement } from '#testing/objects';
import { loadRecording } from '#testing/recordings/recordings';
import { useHub } from '#testing/test-hub';

const hub = useHub();

function describeBinding({ metadata, spec, status }: any): string {
  if (metadata.deletionTimestamp) return `${spec.targetCluster} deleted`;
  const isAvailable = status?.conditions?.some(
    (each) => each.type === 'Available' && each.status === 'True' && each.observedGeneration === metadata.generation,
  );
  return `${spec.targetCluster} ${isAvailable && spec.state === 'Bound' ? 'available' : spec.state}`;
}

/** The states that a placement's bindings pass through together, without repeats. */
function statesOf(moments: any[][]): string[] {
  const states = moments.map((bindings) => bindings.map(describeBinding).sort().join(', '));
  return states.filter((state, index) => state !== states[index - 1]);
}

/** Starts the fake fleet where the recording starts, and creates the same extra binding. */
async function replay(name: string) {
  const { events } = loadRecording(name);
  const changes = events.filter(({ object }) => object.kind === BINDING.kind);
  const bindings = new Map<string, any>();
  const recorded = statesOf(
    changes.map(({ type, object }) => {
      if (type === 'Put') bindings.set(object.metadata.uid, object);
      else bindings.delete(object.metadata.uid);
      return [...bindings.values()];
    }),
  );

  const { strategy } = events.find(({ object }) => object.kind === PLACEMENT.kind)!.object.spec;
  const placed = placement(name, pickN(1));
  const old = binding(name, 'm1', { finalizers: changes[0]!.object.metadata.finalizers });
  await hub.put(member('m1'), member('m2'), { ...placed, spec: { ...placed.spec, strategy } }, old);
  const moments = [await hub.bindings(name)];
  const { stop } = await witness(hub.store, BINDING, (all) => moments.push([...all.values()].filter(isOf(name))));
  hub.simulate();
  const { uid, resourceVersion, generation, creationTimestamp, ...metadata } = changes[1]!.object.metadata;
  await hub.put({ ...changes[1]!.object, metadata });
  return {
    available: () => eventually(() => statesOf(moments).includes('m1 available, m2 available')),
    expectAsRecorded: () => eventually(() => expect(statesOf(moments)).toEqual(recorded)).finally(stop),
  };
}

const isOf = (name: string) => (each: any) => each.metadata.name.startsWith(name);

test('an extra binding is delivered, and kept once the old one is deleted', async () => {
  const { available, expectAsRecorded } = await replay('replacement');
  await available();
  await hub.store.delete(BINDING, { name: 'replacement-m1' });
  await expectAsRecorded();
});

test("an extra binding is trimmed when the placement's spec changes", async () => {
  const { available, expectAsRecorded } = await replay('replacement-trimmed');
  await available();
  await hub.store.patch(PLACEMENT, { name: 'replacement-trimmed' }, { spec: { revisionHistoryLimit: 5 } });
  await expectAsRecorded();
});

test('an extra binding stays Scheduled under maxSurge: 0', async () => {
  const { expectAsRecorded } = await replay('replacement-no-surge');
  // A later placement is available only after the fake fleet has had its turn at the extra binding.
  await hub.put(placement('later', pickN(1)));
  await eventually(async () =>
    expect((await hub.bindings('later')).map(describeBinding)).toEqual([expect.stringMatching(/available/)]),
  );
  await expectAsRecorded();
});
