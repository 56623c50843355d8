// Every budget must agree, so where several have windows, only a time at which all are open is worth naming.
import { LRUCache } from 'lru-cache';
import type { Window } from '#api/kinds/budget-rules';
import { listOf } from '#api/words';
import { titleOf } from '../budgets.js';
import type { Budget } from '../model.js';
import { formatTime, type Refusal } from './rule.js';
import { windowsRule, windowState } from './windows.js';

/** How many openings are tried. Time zone arithmetic is slow, and windows that never meet would be tried for ever. */
const MAX_OPENINGS = 200;
const SEARCH_LIFETIME_MS = 3_600_000;

interface CommonOpening {
  /** False if the search gave up, having found none before `atMs`. */
  readonly found: boolean;
  readonly atMs: number;
}

/** Keyed by the windows as JSON, since many placements share the same budgets. */
const searches = new LRUCache<string, CommonOpening & { fromMs: number }>({ max: 1000 });

function search(schedules: readonly (readonly Window[])[], fromMs: number): CommonOpening {
  let atMs = fromMs;
  for (let tried = 0; tried < MAX_OPENINGS; tried++) {
    const states = schedules.map((windows) => windowState(windows, atMs));
    const opensMs = states.flatMap((state) => ('error' in state || state.open ? [] : state.untilMs));
    if (opensMs.length === 0) return { found: true, atMs };
    atMs = Math.max(...opensMs);
  }
  return { found: false, atMs };
}

export function withWindows(budgets: readonly Budget[]): Budget[] {
  return budgets.filter((budget) => windowsRule.appliesTo(budget));
}

/** The next time at which the windows of all the budgets are open. Undefined unless several have windows. */
function commonOpeningOf(budgets: readonly Budget[], nowMs: number): CommonOpening | undefined {
  const schedules = withWindows(budgets).map(({ rules }) => rules.windows ?? []);
  if (schedules.length < 2) return undefined;
  const key = JSON.stringify(schedules);
  const known = searches.get(key);
  if (known && known.fromMs <= nowMs && nowMs <= Math.min(known.atMs, known.fromMs + SEARCH_LIFETIME_MS)) return known;
  // The search is given copies, so that it does not disturb what is remembered about each window's present opening.
  const opening = { ...search(structuredClone(schedules), nowMs), fromMs: nowMs };
  searches.set(key, opening);
  return opening;
}

/** A message if the budgets' windows are never found open together. `name` is what the budgets guard. */
export function whyNeverOpen(name: string, budgets: readonly Budget[], nowMs: number): string | undefined {
  const opening = commonOpeningOf(budgets, nowMs);
  if (!opening || opening.found) return undefined;
  const titles = listOf(withWindows(budgets).map(titleOf));
  return `${titles} let ${name} be disrupted only inside their windows, which are never open together (checked up to ${formatTime(opening.atMs).slice(0, 10)}); make them overlap`;
}

/** Rewrites a refusal by one budget's windows so that it names the time at which all the budgets are open. */
export function withCommonOpening(refusal: Refusal, name: string, budgets: readonly Budget[], nowMs: number): Refusal {
  const opening = refusal.code === 'OutsideWindow' ? commonOpeningOf(budgets, nowMs) : undefined;
  if (!opening) return refusal;
  const titles = listOf(withWindows(budgets).map(titleOf));
  const message =
    whyNeverOpen(name, budgets, nowMs) ??
    `${titles} let ${name} be disrupted only inside their windows; all are next open at ${formatTime(opening.atMs)}`;
  return { code: refusal.code, message, untilMs: opening.found ? opening.atMs : undefined };
}
