import type { BudgetStanding, Explanation } from '#api/kinds/eviction';
import { listOf } from '#api/words';
import { applicable, idOf, isEnforced, titleOf } from './budgets.js';
import { censusOf, isUp, stateOf, tally } from './census.js';
import type { Reading, Refusal } from './rules/rule.js';
import { withCommonOpening } from './rules/common-opening.js';
import { bySeverity, rule, type Ruling } from './ruling.js';
import type { Budget, Copy, Snapshot } from './snapshot.js';
import { hasFailed, mayServe } from './unavailable.js';

/** Anyone who may write budgets could otherwise make a decision too large to store, even a forced one. */
export const MAX_LISTED = 32;

/** What all the budgets together say of one copy. */
export interface Judgement {
  readonly explanation: Explanation;
  /** Of enforced budgets, the one to report first. */
  readonly refusals: readonly Refusal[];
  /** Budgets whose health gate has not been asked. Without refusals, the copy may go if they are open. */
  readonly unasked: readonly Budget[];
}

/** `readings` are by budget id. */
export function judge(
  snapshot: Snapshot,
  target: Copy,
  nowMs: number,
  readings?: ReadonlyMap<string, Reading>,
): Judgement {
  const rulings = applicable(snapshot).map((budget) =>
    rule(snapshot, budget, target, nowMs, readings?.get(idOf(budget))),
  );
  const enforced = rulings.filter(({ budget }) => isEnforced(budget));
  const budgets = enforced.map(({ budget }) => budget);
  const found = refusalsOf(enforced);
  const refusals = found.map((refusal) => withCommonOpening(refusal, snapshot.name, budgets, nowMs));
  const warnings = refusalsOf(rulings.filter(({ budget }) => !isEnforced(budget))).map(({ message }) => message);
  const unasked = rulings
    .filter(({ budget, refusal }) => budget.rules.healthGate && !refusal && !readings?.has(idOf(budget)))
    .map(({ budget }) => budget);

  const { code, message } = refusals[0] ?? consent(snapshot, target, nowMs, rulings);
  const others = enforced.filter(({ refusal }) => refusal && refusal !== found[0]);
  const also = listOf(others.map(({ budget, standing }) => `${titleOf(budget)} (${standing.code ?? ''})`));
  const explanation: Explanation = {
    code,
    message: also ? `${message}. Also refused by ${also}` : message,
    ...(rulings.length > 0 && { budgets: standingsOf(rulings) }),
    ...(warnings.length > 0 && { warnings: warnings.slice(0, MAX_LISTED) }),
  };
  return { explanation, refusals, unasked };
}

/** Where there are too many to list, those that refuse come first, and then the tightest. */
function standingsOf(rulings: readonly Ruling[]): BudgetStanding[] {
  const standings = rulings.map(({ standing }) => standing);
  if (standings.length > MAX_LISTED)
    standings.sort((a, b) => Number(!a.code) - Number(!b.code) || a.allowed - b.allowed);
  return standings.slice(0, MAX_LISTED);
}

function refusalsOf(rulings: readonly Ruling[]): Refusal[] {
  return rulings.flatMap(({ refusal }) => refusal ?? []).sort(bySeverity);
}

/** "web keeps 2 of 3 clusters available" */
export function whatRemains(snapshot: Snapshot, target: Copy, nowMs: number, minReadySeconds?: number): string {
  const census = censusOf(snapshot, nowMs, minReadySeconds, target);
  return `${snapshot.name} keeps ${tally(snapshot, census.up.size - (isUp(census, target) ? 1 : 0))}`;
}

function consent(
  snapshot: Snapshot,
  target: Copy,
  nowMs: number,
  rulings: readonly Ruling[],
): Pick<Explanation, 'code' | 'message'> {
  const roomOf = ({ standing }: Ruling): number => standing.available - (standing.required ?? 0);
  const [tightest] = [...rulings].sort(
    (a, b) => Number(isEnforced(b.budget)) - Number(isEnforced(a.budget)) || roomOf(a) - roomOf(b),
  );
  const remains = whatRemains(snapshot, target, nowMs, tightest?.budget.rules.minReadySeconds);
  if (!tightest) return { code: 'NoBudget', message: `${remains}; no budget guards it` };

  const { budget, standing, refusal } = tightest;
  const demand = standing.required ? `requires ${standing.required}` : 'allows it';
  const message = `${remains}; ${titleOf(budget)} ${refusal ? 'would refuse, but only warns' : demand}`;
  const census = censusOf(snapshot, nowMs, budget.rules.minReadySeconds, target);
  const state = stateOf(census, target);
  if (state === undefined) return { code: 'WithinBudget', message };
  const failed = hasFailed(target, nowMs);
  const code = failed || target.dead ? 'BindingFailed' : 'WithinBudget';
  if (!mayServe(target))
    return { code, message: `${target.slot} is ${state}, so evicting it takes nothing away: ${message}` };

  let why = `${target.slot} is ${state}`;
  if (target.dead && target.host === 'Silent') why += ', and is taken for dead';
  else if (failed && budget.rules.unhealthyEvictionPolicy !== 'AlwaysAllow')
    why += ', and a failed copy may go as fast as a healthy one';
  else if (standing.available < (standing.required ?? 0) && !refusal && !target.dead)
    why += ', and the policy is AlwaysAllow';
  return { code, message: `${why}: ${message}` };
}
