import { isDeepStrictEqual } from 'node:util';
import { isFinished, type Phase } from '#api/codes';
import { conditionsOf, type ConditionInput } from '#api/conditions';
import { failedWith, ignoreNotFound } from '#api/errors';
import { DRAIN, EVICTION } from '#api/kind';
import type { Claim, EvictionStatus, Explanation, ReplacementStatus } from '#api/kinds/eviction';
import { asJson, ownerOf, placementKeyOf, timestamp } from '#api/object';
import type { Snapshot } from '#engine/model';
import type { Eviction } from '#runtime/cache';
import type { Context } from '#runtime/context';
import { allOf } from '#runtime/runtime';

export interface StatusUpdate {
  readonly phase: Phase;
  readonly explanation: Explanation;
  readonly target?: { readonly name: string; readonly uid: string };
  readonly claim?: Claim;
  readonly replacement?: ReplacementStatus;
  /** A cluster to add to `failedClusters`. */
  readonly failedOn?: string;
  /** Why the API server refused to delete the binding. */
  readonly trouble?: string;
}

export function explanationOf({ code, message, budgets, overridden, warnings }: Explanation): Explanation {
  return { code, message, budgets, overridden, warnings };
}

/** The eviction's replacement as the ledger records it, if it has one. */
export function replacementStatusOf(
  { metadata, status }: Eviction,
  { ledger, copies }: Snapshot,
): ReplacementStatus | undefined {
  if (ledger.replacement?.holder.uid !== metadata.uid) return undefined;
  const { clusterName, bindingName, at } = ledger.replacement;
  const uid = copies.find(({ name }) => name === bindingName)?.uid;
  return { clusterName, bindingName, uid, since: status?.replacement?.since ?? at };
}

/** The claim is always kept, so that the eviction can never delete a different binding later. */
function statusOf({ status }: Eviction, update: StatusUpdate): EvictionStatus {
  const { phase, explanation, target, claim = status?.claim, replacement = status?.replacement, failedOn } = update;
  const failedClusters = failedOn
    ? [...new Set([...(status?.failedClusters ?? []), failedOn])]
    : status?.failedClusters;
  const source = target ?? claim;
  const binding = source && { name: source.name, uid: source.uid };
  const trouble = phase === 'Evicting' ? (update.trouble ?? status?.trouble) : undefined;
  return asJson({ phase, ...explanation, binding, claim, trouble, replacement, failedClusters });
}

export function isUpToDate(eviction: Eviction, update: StatusUpdate): boolean {
  if (eviction.status?.phase !== update.phase || eviction.status.message !== update.explanation.message) return false;
  const { conditions, decidedAt, ...written } = eviction.status;
  return isDeepStrictEqual(asJson(written), statusOf(eviction, update));
}

/** A larger status costs the API server more, so only the condition that decides the outcome repeats the message. */
function conditionsFor({ phase, explanation: { code, message } }: StatusUpdate): ConditionInput[] {
  const finished = { type: 'Finished', holds: isFinished({ status: { phase } }), reason: phase, message: '' };
  if (phase === 'Invalid') return [{ type: 'Valid', holds: false, reason: code, message }, finished];
  // In these two cases it is not yet known whether there is one binding to evict.
  if (code === 'ViewStale' || code === 'AmbiguousBinding') return [finished];
  const valid = { type: 'Valid', holds: true, reason: 'BindingFound', message: '' };
  if (!finished.holds) return [valid, finished];
  const reason = phase === 'WouldEvict' ? 'DryRun' : code;
  return [valid, { type: 'Executed', holds: phase === 'Evicted', reason, message }, finished];
}

/** Logs a new phase, code, replacement or refused delete, and emits its domain event. A new message alone is not reported. */
function logAndEmit({ cache, runtime }: Context, eviction: Eviction, before: EvictionStatus | undefined): void {
  const { metadata, spec, status } = eviction;
  if (!status) return;
  const { phase, code, message, trouble } = status;
  const where = { placement: placementKeyOf(spec), cluster: spec.clusterName, drain: ownerOf(eviction, DRAIN)?.name };
  const fields = { eviction: metadata.name, phase, code, ...where };
  const isRestarted = status.replacement?.bindingName !== before?.replacement?.bindingName;
  if (trouble !== undefined && trouble !== before?.trouble) {
    runtime.log.warn(fields, trouble);
    cache.emit('deleteRefused', eviction);
  } else if (phase !== 'Evicting' && (phase !== before?.phase || code !== before.code || isRestarted)) {
    runtime.log.info(fields, message);
    cache.emit('evictionDecided', eviction);
  }
}

/** Fails with Conflict or NotFound if the eviction has changed, or been deleted, since it was read. */
export async function updateStatus(context: Context, eviction: Eviction, update: StatusUpdate): Promise<Eviction> {
  const { store, cache, runtime } = context;
  const nowMs = runtime.now();
  const status = isUpToDate(eviction, update)
    ? eviction.status
    : {
        ...statusOf(eviction, update),
        decidedAt: timestamp(nowMs),
        // The phase Evicting usually lasts milliseconds, so it goes without conditions to keep the write small.
        conditions: update.phase === 'Evicting' ? undefined : conditionsOf(conditionsFor(update), eviction, nowMs),
      };
  try {
    const written = await cache.assume(EVICTION, store.updateStatus(EVICTION, { ...eviction, status }));
    logAndEmit(context, written, eviction.status);
    return written;
  } catch (error) {
    // It was cancelled. If it stayed cached until a slow watch said so, it would be granted and withdrawn repeatedly.
    if (failedWith(error, 'NotFound')) cache.forgetEviction(eviction.metadata);
    throw error;
  }
}

export function updateStatuses(
  context: Context,
  decided: readonly { eviction: Eviction; decision: StatusUpdate }[],
): Promise<void> {
  const outdated = decided.filter(({ eviction, decision }) => !isUpToDate(eviction, decision));
  return allOf(outdated.map(({ eviction, decision }) => ignoreNotFound(updateStatus(context, eviction, decision))));
}
