import type { Explanation } from '#api/kinds/eviction';
import { clip } from '#api/words';
import { idOf, isEnforced } from '#engine/budgets';
import { judge, MAX_LISTED } from '#engine/judge';
import { reserve, withdraw } from '#engine/ledger';
import { withCommonOpening } from '#engine/rules/common-opening';
import { timeOf, type Reading } from '#engine/rules/rule';
import type { Budget, Snapshot } from '#engine/snapshot';
import { MAX_HOLDS, restsUntilMs, withHold } from './holds.js';
import { isRunning, slotOf, type PodFacts } from './pod.js';
import { describeUnseen, type PodState } from './snapshot.js';

export interface PodVerdict {
  readonly allowed: boolean;
  readonly explanation: Explanation;
  /** The budget that refused, or else the first. */
  readonly budget?: string;
}

export interface Admission extends PodVerdict {
  /** To be recorded before the member is told yes. */
  readonly states: readonly PodState[];
  /** Not a verdict yet: ask these budgets' health gates, and decide again with the readings. */
  readonly ask: readonly Budget[];
}

type Readings = ReadonlyMap<string, Reading>;

interface Answer {
  readonly explanation: Explanation;
  /** Unset for a refusal. */
  readonly state?: PodState;
  readonly ask?: readonly Budget[];
}

/** Every budget that selects the pod must agree. `states` is not empty. */
export function admit(
  states: readonly PodState[],
  cluster: string,
  pod: PodFacts,
  nowMs: number,
  readings?: Readings,
): Admission {
  const answers = states.map((state) => answerOf(state, cluster, pod, nowMs, readings));
  const refusing = answers.findIndex(({ state }) => !state);
  const telling = Math.max(0, refusing);
  const budgets = answers.flatMap(({ explanation }) => explanation.budgets ?? []).slice(0, MAX_LISTED);
  const warnings = answers.flatMap(({ explanation }) => explanation.warnings ?? []).slice(0, MAX_LISTED);
  const { code = 'NoBudget', message: told = '' } = answers[telling]?.explanation ?? {};
  const enforced = states.map(({ budget }) => budget).filter(isEnforced);
  const { message } =
    code === 'OutsideWindow'
      ? withCommonOpening({ code, message: told }, pod.name, enforced, nowMs)
      : { message: told };
  const allowed = refusing < 0;
  return {
    allowed,
    explanation: { code, message, budgets, ...(warnings.length > 0 && { warnings }) },
    budget: states[telling]?.budget.name,
    states: allowed ? answers.flatMap(({ state }) => state ?? []) : states,
    ask: allowed ? answers.flatMap(({ ask = [] }) => ask) : [],
  };
}

/** A retry is judged as if it were the first request, or its own hold would make the pod look free to evict. */
function withoutHold({ snapshot, held }: PodState, slot: string): Snapshot {
  const copy = held.get(slot);
  if (!copy) return snapshot;
  const reservation = snapshot.ledger.reservations?.find((each) => each.slot === slot);
  const copies = snapshot.copies.map((each) => (each.slot === slot ? copy : each));
  return { ...(reservation ? withdraw(snapshot, reservation) : snapshot), copies };
}

export function waved({ name, state }: PodFacts): Explanation {
  const code = state === 'Leaving' ? 'AlreadyDeleting' : 'WithinBudget';
  return { code, message: `${name} is ${state.toLowerCase()}, so evicting it takes nothing away` };
}

function answerOf(state: PodState, cluster: string, pod: PodFacts, nowMs: number, readings?: Readings): Answer {
  const { budget, holds } = state;
  const slot = slotOf(cluster, pod.name);
  const hold = holds.find((each) => each.slot === slot);
  const isFull = !hold && holds.length >= MAX_HOLDS;
  const snapshot = withoutHold(state, slot);
  const target = snapshot.copies.find((copy) => copy.slot === slot);
  const holding = (after: Snapshot): PodState => ({
    ...state,
    snapshot: {
      ...after,
      copies: after.copies.map((copy) => (copy === target ? { ...copy, servingSinceMs: undefined } : copy)),
    },
    holds: withHold(holds, slot, target?.uid ?? pod.uid, nowMs),
    held: target ? new Map(state.held).set(slot, target) : state.held,
  });
  const refuse = (code: Explanation['code'], message: string): Answer =>
    isEnforced(budget)
      ? { explanation: { code, message } }
      : {
          explanation: {
            code: 'WithinBudget',
            message: `budget ${budget.name} would refuse, but only warns`,
            warnings: [message],
          },
          state,
        };

  // It is never refused, but it or its successor may be Ready by the time that the request lands.
  const current = { ...pod, state: state.podStates.get(slot) ?? pod.state };
  if (!isRunning(current)) return { explanation: waved(current), state: isFull ? state : holding(snapshot) };
  if (!target)
    return refuse('ViewStale', describeUnseen(state) ?? `${slot} changed while it was being judged; try again`);
  const restsMs = restsUntilMs(hold, target.uid, nowMs);
  if (restsMs !== undefined && isEnforced(budget)) {
    const why = `${slot} was admitted at ${hold?.since ?? ''} and has not gone, perhaps for its cluster's own PodDisruptionBudget`;
    return refuse('AlreadyReserved', `${why}; budget ${budget.name} gives other pods a turn until ${timeOf(restsMs)}`);
  }
  if (isFull)
    return refuse(
      'LedgerFull',
      `budget ${budget.name} has ${MAX_HOLDS} evictions under way, which is all it can track; try again`,
    );
  if (state.blind) return refuse('ViewStale', `${state.blind}. ${describeUnseen(state) ?? ''}`);

  const own = readings?.has(idOf(budget)) ? readings : undefined;
  const { explanation, refusals, unasked } = judge(snapshot, target, nowMs, own);
  if (refusals.length > 0) {
    const message = [explanation.message, describeUnseen(state)].filter(Boolean).join('. ');
    return { explanation: { ...explanation, message } };
  }
  const verdict = { code: 'WithinBudget', message: clip(explanation.message, 200) } as const;
  const reserved = reserve(snapshot, { holder: { name: target.name, uid: target.uid }, target, verdict }, nowMs);
  return { explanation: { ...explanation, code: verdict.code }, state: holding(reserved), ask: unasked };
}
