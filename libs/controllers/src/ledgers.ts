import { isDeepStrictEqual } from 'node:util';
import { LEDGER, typeOf } from '#api/kind';
import type { DisruptionLedger, LedgerEntries, PodEntries } from '#api/kinds/ledger';
import { plain, type Stored } from '#api/object';
import { entriesOf } from '#engine/ledger';
import type { Context } from './context.js';

export type Ledger = Stored<DisruptionLedger>;

/** A ledger as it was taken before a look. `stored` is unset if there was none. */
export interface TakenLedger {
  readonly name: string;
  readonly placement?: string;
  readonly stored?: Ledger;
}

export function sameEntries(a: LedgerEntries | undefined, b: LedgerEntries): boolean {
  const [before, after] = [entriesOf(a ?? {}), entriesOf(b)];
  if (before.reservations?.length !== after.reservations?.length) return false;
  return isDeepStrictEqual(before, after) || isDeepStrictEqual(plain(before), plain(after));
}

/** The one point of serialisation: it fails if anyone has written the ledger since it was taken. */
export function record(
  { store, view }: Context,
  { name, placement, stored }: TakenLedger,
  entries: LedgerEntries,
  pods?: PodEntries,
): Promise<Ledger> {
  // A write that changed nothing would keep its version, and so fence no one.
  const spec = plain({ placement, counter: ((stored?.spec.counter ?? 0) + 1) % 2 ** 31, ...entriesOf(entries), pods });
  const write = stored
    ? store.update(LEDGER, { ...stored, spec })
    : store.create(LEDGER, { ...typeOf(LEDGER), metadata: { name }, spec });
  return view.keep(LEDGER, write);
}
