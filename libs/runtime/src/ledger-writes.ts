import { isDeepStrictEqual } from 'node:util';
import { LEDGER, typeOf } from '#api/kind';
import type { DisruptionLedger, LedgerEntries, PodEntries } from '#api/kinds/ledger';
import { asJson, type Labels, type Stored } from '#api/object';
import { MAX_INT } from '#api/schema/formats';
import { entriesOf } from '#engine/ledger';
import { REPLACEMENT_LABEL } from '#kubefleet/kinds';
import { listAll } from '#store/port';
import type { Context } from './context.js';

export type Ledger = Stored<DisruptionLedger>;

/** A ledger as it was read before the barrier. `stored` is unset if it did not exist. */
export interface LedgerVersion {
  readonly name: string;
  readonly placement?: string;
  readonly stored?: Ledger;
}

export function sameEntries(a: LedgerEntries | undefined, b: LedgerEntries): boolean {
  const [before, after] = [entriesOf(a ?? {}), entriesOf(b)];
  if (before.reservations?.length !== after.reservations?.length) return false;
  return isDeepStrictEqual(before, after) || isDeepStrictEqual(asJson(before), asJson(after));
}

/** Fails if anyone has written the ledger since it was read. That is what serialises decisions across replicas. */
export function writeLedger(
  { store, cache }: Context,
  { name, placement, stored }: LedgerVersion,
  entries: LedgerEntries,
  pods?: PodEntries,
): Promise<Ledger> {
  // A no-op write would keep its resourceVersion, and so let another replica's write succeed too. Hence the counter.
  const counter = ((stored?.spec.counter ?? 0) + 1) % (MAX_INT + 1);
  const spec = asJson({ placement, counter, ...entriesOf(entries), pods });
  const labels = entries.replacement && { [REPLACEMENT_LABEL]: 'true' };
  const write = stored
    ? store.update(LEDGER, { ...stored, metadata: relabel(stored.metadata, labels), spec })
    : store.create(LEDGER, { ...typeOf(LEDGER), metadata: { name, ...(labels && { labels }) }, spec });
  return cache.assume(LEDGER, write);
}

function relabel(metadata: Ledger['metadata'], ours: Labels | undefined): Ledger['metadata'] {
  const { [REPLACEMENT_LABEL]: before, ...others } = metadata.labels ?? {};
  return before === undefined && !ours ? metadata : { ...metadata, labels: { ...others, ...ours } };
}

/** Puts every ledger that records a replacement in the cache. They are labelled, since all ledgers would be many. */
export async function readReplacementRecords({ store, cache }: Context): Promise<void> {
  const ledgers = await listAll(store, LEDGER, { selector: { matchLabels: { [REPLACEMENT_LABEL]: 'true' } } });
  for (const ledger of ledgers) cache.informerFor(LEDGER).informer.assume(ledger);
}
