import type { Snapshot } from '#engine/model';
import { withoutReplacementRecord } from '#engine/replace-first';
import { isCopyReserved } from '#engine/reservations';
import { leftoversOf, type Leftovers } from '#fleet/replacement/leftovers';
import { whyDropRecord } from '#fleet/replacement/review-record';
import type { Cache, Eviction } from '#runtime/cache';
import { requestOf } from './eviction-request.js';
import type { Replacements } from './replacements.js';

/**
 * The step before a placement's evictions are decided: drops the record of a replacement that no longer stands, and
 * finds what to do about the bindings that are left over. `holder` is the record's eviction, unless that has ended.
 */
export function reviewReplacements(
  cache: Cache,
  replacements: Replacements,
  snapshot: Snapshot,
  holder: Eviction | undefined,
  nowMs: number,
): Leftovers & { readonly whyDropped?: string } {
  const record = snapshot.ledger.replacement;
  const request = holder && { ...requestOf(cache, holder, snapshot, nowMs), ...replacements.hints() };
  const whyDropped = record && whyDropRecord(cache.fleet, snapshot, record, request, nowMs);
  const reviewed = whyDropped === undefined ? snapshot : withoutReplacementRecord(snapshot);
  return { ...leftoversOf(cache.fleet, reviewed, nowMs), whyDropped };
}

/** The recorded replacement, if its binding has yet to be created. */
export function uncreatedOf({ ledger, copies }: Snapshot): Snapshot['ledger']['replacement'] {
  const record = ledger.replacement;
  const isGranted = record && isCopyReserved(ledger, record.replaces.uid);
  return isGranted || copies.some(({ name }) => name === record?.bindingName) ? undefined : record;
}
