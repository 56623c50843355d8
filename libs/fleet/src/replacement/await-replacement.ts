// The steps of an eviction whose replacement has been recorded: wait until it is available, and then ask the budgets.
import type { Replacement } from '#api/kinds/ledger';
import { listOf } from '#api/words';
import { applicableBudgets } from '#engine/applicable-budgets';
import { availabilityOf, stayingCopies, whyUnavailable, type Availability } from '#engine/availability';
import { isEnforced } from '#engine/budgets';
import { decide, type Decision } from '#engine/decide';
import type { Copy, Snapshot } from '#engine/model';
import { withoutReplacementRecord } from '#engine/replace-first';
import { hasFailed } from '#engine/unhealthy-eviction-policy';
import { FAILED_AFTER_MS } from '#kubefleet/binding';
import { hasNamespaceFor } from '../namespaces.js';
import { whyUnfit } from './review-record.js';
import { waitFor, waitOrBlock, withMessage, type StepContext } from './request.js';
import { awaitsScheduler } from './surge.js';

/** An ordinary start passes through several states, each of which would cost a status write to report. */
const QUIET_MS = 20_000;

/** A copy pays only once it is old enough for every budget. */
function availabilityFor({ target, nowMs }: StepContext, snapshot: Snapshot): Availability {
  const seconds = applicableBudgets(snapshot).map((budget) =>
    isEnforced(budget) ? (budget.rules.minReadySeconds ?? 0) : 0,
  );
  return availabilityOf(snapshot, nowMs, Math.max(0, ...seconds), target);
}

/** For a placement that has its expected copies without the target, as in a scale-down. It needs no replacement. */
export function evictSurplus(context: StepContext, snapshot: Snapshot, others: readonly Copy[]): Decision {
  const availability = availabilityFor(context, snapshot);
  const down = others.filter(({ slot }) => !availability.up.has(slot)).map(({ slot }) => slot);
  const { toClusterName = '' } = context.request;
  if (others.length - down.length >= (snapshot.expected ?? 0) && !down.includes(toClusterName))
    return { ...decide(snapshot, context.request, context.nowMs), surplus: true };
  return waitFor(context, `its copy on ${listOf(down.sort())} to become available, and needs no further replacement`);
}

/** Why the replacement will not do, completing "it …". */
function whyFailed(context: StepContext, record: Replacement, copy: Copy | undefined): string | undefined {
  const { fleet, placement, request, nowMs } = context;
  // Any other eviction picks another cluster instead, once the record has been dropped.
  const unfit = request.toClusterName && whyUnfit(fleet, placement, record.clusterName, nowMs);
  if (unfit) return `cannot stay on a cluster that ${unfit}`;
  const minutes = FAILED_AFTER_MS / 60_000;
  if (copy && hasFailed(copy, nowMs)) return `is ${copy.whyNotServing ?? 'not available'} after ${minutes} minutes`;
  const isOverdue = !copy?.placed && nowMs >= Date.parse(record.at) + FAILED_AFTER_MS;
  return isOverdue ? `was not delivered in ${minutes} minutes; check KubeFleet's hub agent` : undefined;
}

export function awaitReplacement(context: StepContext, record: Replacement): Decision {
  const { fleet, placement, snapshot, target, request, nowMs } = context;
  const { clusterName } = record;
  const copy = snapshot.copies.find(({ name }) => name === record.bindingName);

  const failure = whyFailed(context, record, copy);
  if (failure !== undefined) {
    const message = `${snapshot.name} stays on ${target.slot}: its replacement on ${clusterName} ${failure}, and is being removed`;
    const untilMs = request.inDrain ? Infinity : 0;
    return { ...waitOrBlock(context, untilMs, { code: 'ReplacementFailed', message }), failedOn: clusterName };
  }

  const paid = withoutReplacementRecord(snapshot);
  const awaited = `its replacement on ${clusterName} to become available`;
  if (!copy) return waitFor(context, awaited);
  const state = whyUnavailable(availabilityFor(context, paid), copy);
  if (state !== undefined) {
    const isQuiet = copy.servingSinceMs === undefined && nowMs < Date.parse(record.at) + QUIET_MS;
    return waitFor(context, isQuiet ? awaited : `${awaited}; it is ${state}`);
  }
  if (awaitsScheduler(fleet, placement))
    return waitFor(context, `KubeFleet's scheduler to act on the latest spec of ${placement.key}`);
  // The next round drops the record in these cases. Until then, another grant may be using the replacement up.
  const staying = stayingCopies(snapshot);
  const isSound = staying.includes(copy) && staying.length > (snapshot.expected ?? Infinity);
  if (!isSound || whyUnfit(fleet, placement, clusterName, nowMs) !== undefined)
    return waitFor(context, 'another replacement');
  if (!hasNamespaceFor(fleet, placement, clusterName))
    return waitFor(context, `evidence that its namespace stays on ${clusterName}`);
  // A refusal now waits as long as the replacement would have, so that the work of starting it is not lost.
  const decision = decide(
    paid,
    { ...request, waitUntilMs: request.replacementWaitUntilMs ?? request.waitUntilMs },
    nowMs,
  );
  return withMessage(
    { ...decision, surplus: true },
    (message) => `${message}. Its replacement on ${clusterName} is available`,
  );
}
