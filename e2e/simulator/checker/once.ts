// Promise 3: one binding at most, and a final status that is true and stays.
import type { History, Write } from '../history.js';
import type { Report } from './check.js';
import { isFinal, kindsOf, ownerOf, slotOf, startsLeaving, subjectOf, versionsOf } from './facts.js';
import type { Grant } from './grants.js';

/** `life` is every write of one eviction, and `grants` are its own. */
export function checkOnce(history: History, life: readonly Write[], grants: readonly Grant[], report: Report): void {
  const { key: name, object: asked } = life[0]!;
  const fault = (text: string) => report(3, `eviction ${name} ${text}`);
  const end = life.find(({ object }) => isFinal(object));
  const final = end?.object.status;

  const rewrite =
    end &&
    life.find(
      ({ version, object }) => version > end.version && JSON.stringify(object.status) !== JSON.stringify(final),
    );
  if (rewrite) fault(`ended at v${end.version}, and its status changed at v${rewrite.version}`);
  if (new Set(life.flatMap(({ object }) => object.status?.claim?.uid ?? [])).size > 1) fault('claimed two bindings');
  if (asked.spec.dryRun ? grants.length > 0 || final?.phase === 'Evicted' : final?.phase === 'WouldEvict')
    fault('mixed up a dry run and a real one');

  const landed = grants.filter(({ effect }) => effect);
  if (landed.length > 1) fault(`deleted ${landed.length} bindings`);
  for (const { effect, reservation } of landed) {
    const { object: binding, version, key } = effect!;
    const deed = `deleted ${key} at v${version}`;
    const claimed = life.some(
      (write) => write.version < version && write.object.status?.claim?.uid === binding.metadata.uid,
    );
    if (ownerOf(binding) !== subjectOf(asked) || slotOf(binding) !== asked.spec.clusterName)
      fault(`${deed}, which it did not name`);
    if (!claimed) fault(`${deed} without having claimed it`);
    if (
      final &&
      (final.phase !== 'Evicted' ||
        final.code !== reservation.verdict.code ||
        final.binding.uid !== binding.metadata.uid)
    )
      fault(`${deed} as ${reservation.verdict.code}, and ended ${final.phase} ${final.code}`);
  }

  if (final?.phase !== 'Evicted') return;
  const left = versionsOf(history, kindsOf(subjectOf(asked)).binding, final.binding?.uid).find(startsLeaving);
  if (!left || left.version > end!.version) fault(`says Evicted at v${end!.version}, while its binding stays`);
  else if (slotOf(left.object) !== asked.spec.clusterName) fault('says Evicted of a binding on another cluster');
}
