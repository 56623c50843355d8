import { expect, test } from '@jest/globals';
import { advanceDrain } from '#fleet/drain/advance-drain';
import { CORDON } from '#kubefleet/taints';
import { ago, fleetOf, live, NOW, placed } from '#testing/fleet-of';
import { drain, eviction, pickN } from '#testing/objects';

test.each(['Evicted', 'Evicting'])('a drain that ends while its eviction says %s names what it left short', (phase) => {
  const fleet = fleetOf(placed('web', pickN(2), ['a2']), live('a1', { taints: [CORDON] }));
  const counts = { total: 1, evicted: 0, waiting: 1, pinned: 0, kept: 0 };
  const clusters = [{ name: 'a1', phase: 'Draining', cordonedAt: ago(1), ...counts }];
  const running = { ...drain('d', { clusterNames: ['a1'] }), status: { phase: 'Draining', clusters } };
  const claim = { name: 'web-a1', uid: 'web-a1-uid', resourceVersion: '1' };

  const { status } = advanceDrain(fleet, running, [{ ...eviction('web', 'a1'), status: { phase, claim } }], NOW);
  expect(status).toMatchObject({ phase: 'Drained', shortfalls: [{ placement: 'web', expected: 2, available: 1 }] });
});
