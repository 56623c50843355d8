import type { Code, Phase } from '#api/codes';
import type { Explanation } from '#api/kinds/eviction';
import { listOf } from '#api/words';
import { judge, MAX_LISTED, whatRemains } from './judge.js';
import { nextChangeMs } from './next-change.js';
import { timeOf, type Reading } from './rules/rule.js';
import type { Budget, Copy, Snapshot } from './snapshot.js';

/** A creation time is rounded down to the second, so a wait may really end up to this much later than it seems to. */
const CREATION_PRECISION_MS = 1000;

export interface Request {
  readonly slot: string;
  readonly force?: boolean;
  readonly dryRun?: boolean;
  /** Until then, a refusal that can pass leaves the request waiting. After it, nothing is granted. 0 has no end. */
  readonly waitUntilMs?: number;
  /** The copy that it has claimed, and the grant while that stands. */
  readonly claim?: { readonly name: string; readonly uid: string; readonly granted?: Explanation };
  /** Why budgets that would have refused may have been lost since it was filed. */
  readonly lostBudgets?: string;
  /** By budget id. */
  readonly readings?: ReadonlyMap<string, Reading>;
}

export interface Verdict {
  readonly phase: Exclude<Phase, 'Evicting'>;
  readonly explanation: Explanation;
  /** The copy that was judged. */
  readonly target?: Copy;
  /** Evicted only once the target has been reserved, claimed and deleted. */
  readonly granted?: boolean;
  /** Not a verdict yet: ask these budgets' health gates, and decide again with the readings. */
  readonly ask?: readonly Budget[];
  /** When time alone may change a Waiting verdict. */
  readonly recheckAtMs?: number;
}

/** The decision table. The first row that applies ends it. */
export function decide(snapshot: Snapshot, request: Request, nowMs: number): Verdict {
  const { name, copies, ledger } = snapshot;
  const { slot, claim, dryRun, waitUntilMs = 0 } = request;
  const say = (code: Code, message: string): Explanation => ({ code, message });
  const waitOr = (phase: 'Blocked' | 'Invalid', verdict: Omit<Verdict, 'phase'>, untilMs = Infinity): Verdict =>
    waitUntilMs > nowMs
      ? { ...verdict, phase: 'Waiting', recheckAtMs: Math.min(waitUntilMs, untilMs, nextChangeMs(snapshot, nowMs)) }
      : { ...verdict, phase };
  const passed = dryRun ? 'WouldEvict' : 'Evicted';

  const claimed = claim && copies.find(({ uid }) => uid === claim.uid);
  if (claim && (!claimed || claimed.leaving)) {
    const byOthers = say('AlreadyDeleting', `binding ${claim.name} of ${name} was deleted while this eviction waited`);
    return { phase: 'Evicted', explanation: claim.granted ?? byOthers };
  }
  if (snapshot.state === 'Absent') {
    return { phase: 'Invalid', explanation: say('PlacementNotFound', `there is no placement ${name}`) };
  }
  if (snapshot.state === 'Deleting') {
    return {
      phase: 'Invalid',
      explanation: say('PlacementDeleting', `${name} is being deleted, and its copies with it`),
    };
  }

  const here = copies.filter((copy) => copy.slot === slot);
  const target = claimed ?? here[0];
  if (!target) {
    const elsewhere = listOf([...new Set(copies.map((copy) => copy.slot))].sort()) || 'no cluster';
    const message = `${name} has no binding on ${slot}; it is on ${elsewhere}`;
    return { phase: 'Invalid', explanation: say('BindingNotFound', message) };
  }
  if (here.length > 1) {
    const names = listOf(here.map((copy) => copy.name + (copy.leaving ? ' (leaving)' : '')).sort());
    const message = `${name} has ${here.length} bindings on ${slot}: ${names}; only one must be left`;
    return waitOr('Invalid', { explanation: say('AmbiguousBinding', message) });
  }
  if (target.leaving) {
    const message = `binding ${target.name} of ${name} on ${slot} is already being deleted`;
    return { phase: passed, target, explanation: say('AlreadyDeleting', message) };
  }
  const holder = ledger.reservations?.find(({ copy }) => copy.uid === target.uid)?.holder;
  if (holder) {
    const message = `eviction ${holder.name} has reserved ${name} on ${slot}; this one is decided once that ends`;
    return { phase: 'Pending', target, explanation: say('AlreadyReserved', message) };
  }

  const { explanation, refusals, unasked } = judge(snapshot, target, nowMs, request.readings);
  const [refusal] = refusals;
  const obstacles = snapshot.obstaclesTo?.(target) ?? [];
  const grant = (why: Explanation): Verdict => {
    if (waitUntilMs === 0 || nowMs < waitUntilMs + CREATION_PRECISION_MS)
      return { phase: passed, target, explanation: why, granted: !dryRun };
    const message = `its wait ended at ${timeOf(waitUntilMs)}, before it could be carried out; file another if ${name} should still leave ${slot}`;
    return { phase: 'Blocked', target, explanation: { code: 'TimedOut', message, budgets: why.budgets } };
  };
  if (request.force) {
    const objections = [...obstacles, ...refusals];
    const overridden = objections.slice(0, MAX_LISTED).map(({ message }) => message);
    const over = objections.length > 0 ? ` over ${listOf([...new Set(objections.map(({ code }) => code))])}` : '';
    const message = `forced${over}: ${whatRemains(snapshot, target, nowMs)}`;
    return grant({ ...explanation, code: 'Forced', message, ...(objections.length > 0 && { overridden }) });
  }
  if (!target.placed) {
    const message = `nothing of ${name} has been placed on ${slot} yet; its binding must first become Bound`;
    return waitOr('Blocked', { target, explanation: say('NotPlaced', message) });
  }
  if (refusal?.code === 'BudgetMisconfigured') return { phase: 'Blocked', target, explanation };
  const [obstacle] = obstacles;
  if (obstacle) return waitOr('Blocked', { target, explanation: { ...explanation, ...obstacle } });
  if (refusal) {
    const untilMs = Math.min(...refusals.map((each) => each.untilMs ?? Infinity));
    return waitOr('Blocked', { target, explanation }, untilMs);
  }
  if (request.lostBudgets !== undefined)
    return waitOr('Blocked', { target, explanation: { ...explanation, ...say('ViewStale', request.lostBudgets) } });
  return unasked.length > 0 ? { phase: 'Pending', target, explanation, ask: unasked } : grant(explanation);
}
