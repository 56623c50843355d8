import { expect, test } from '@jest/globals';
import { availabilityOf } from '#engine/availability';
import { entriesOf, release, withdraw } from '#engine/ledger';
import type { Snapshot } from '#engine/model';
import { copy, granting, NOW, snapshotWith } from '#testing/engine-inputs';

const FOUR = ['a1', 'a2', 'b1', 'b2'];
const ZONAL = { zones: { topologyKey: 'zone' } };
const reservationIn = ({ ledger }: Snapshot) => ledger.reservations![0]!;
const availableIn = (snapshot: Snapshot) => [...availabilityOf(snapshot, NOW).up.keys()];

test('a reservation names the version to delete, and its copy stops counting', () => {
  const before = snapshotWith({ minAvailable: 1 }, FOUR);
  const after = granting(before, 'a1');
  expect(after.ledger).toEqual({
    reservations: [
      {
        holder: { name: 'off-a1', uid: 'off-a1-uid' },
        copy: { name: 'a1', uid: 'a1-uid', resourceVersion: '1' },
        slot: 'a1',
        at: '2026-03-04T12:00:00.000Z',
        verdict: expect.objectContaining({ code: 'WithinBudget' }),
      },
    ],
  });
  expect([availableIn(before), availableIn(after)]).toEqual([FOUR, ['a2', 'b1', 'b2']]);
});

test('a release keeps the record, with the labels that it needs', () => {
  const reserved = granting(snapshotWith(ZONAL, FOUR), 'a1');
  expect(entriesOf(release(reserved, reservationIn(reserved)).ledger)).toEqual({
    evicted: [{ uid: 'a1-uid', slot: 'a1', labels: { zone: 'a' }, open: ['zones:zone'] }],
    serving: ['a2', 'b1', 'b2'],
  });
});

test('a withdrawal undoes one grant and leaves the other', () => {
  const reserved = granting(granting(snapshotWith(ZONAL, FOUR), 'a1'), 'a2');
  const withdrawn = withdraw(reserved, reservationIn(reserved));
  expect(availableIn(withdrawn)).toEqual(['a1', 'b1', 'b2']);
  expect(withdrawn.ledger).toMatchObject({ evicted: [{ slot: 'a2' }], serving: ['b1', 'b2', 'a1'] });
});

test.each<[string, Snapshot]>([
  ['a surplus copy', snapshotWith(ZONAL, [...FOUR, copy('a3', { wanted: false })], { expected: 4 })],
  [
    'a replacement that never served',
    snapshotWith(ZONAL, [copy('a3', { servingSinceMs: undefined }), 'b1'], { ledger: { serving: ['b1'] } }),
  ],
])('the record of %s starts closed', (_, snapshot) => {
  const record = { uid: 'a3-uid', slot: 'a3', labels: { zone: 'a' }, closed: ['zones:zone'] };
  expect(granting(snapshot, 'a3').ledger.evicted).toEqual([record]);
});

test('empty entries are left out, but for an empty list of serving slots', () => {
  const empty = { reservations: [], evicted: [], recoveries: [], outages: [], disturbed: false, serving: [] };
  expect(entriesOf(empty)).toEqual({ serving: [] });
});
