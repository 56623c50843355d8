import { nextFiring } from '#api/cron';
import type { Window } from '#api/kinds/budget-rules';
import { titleOf } from '../budgets.js';
import { misconfigured, formatTime, type Rule } from './rule.js';

interface Opening {
  readonly opensMs: number;
  readonly closesMs: number;
}

// Time zone arithmetic is slow, and a fleet-wide window is checked once for every placement.
const openingCache = new WeakMap<Window, (Opening & { askedMs: number }) | { error: string }>();

/** The opening that is under way, or else the next. */
function openingOf(window: Window, nowMs: number): Opening | { error: string } {
  const known = openingCache.get(window);
  if (known && ('error' in known || (known.askedMs <= nowMs && nowMs < known.closesMs))) return known;
  const durationMs = window.durationMinutes * 60_000;
  const opensMs = nextFiring(window, nowMs - durationMs);
  const opening = typeof opensMs === 'number' ? { opensMs, closesMs: opensMs + durationMs, askedMs: nowMs } : opensMs;
  openingCache.set(window, opening);
  return opening;
}

/** Whether any window is open and until when that stays so, or why one cannot be read. */
export function windowState(
  windows: readonly Window[] | undefined,
  nowMs: number,
): { open: boolean; untilMs: number } | { error: string } {
  const openings: Opening[] = [];
  for (const window of windows ?? []) {
    const opening = openingOf(window, nowMs);
    if ('error' in opening) return { error: `has a window that cannot be read: ${opening.error}` };
    openings.push(opening);
  }
  const current = openings.filter(({ opensMs }) => opensMs <= nowMs);
  return current.length > 0
    ? { open: true, untilMs: Math.max(...current.map(({ closesMs }) => closesMs)) }
    : { open: false, untilMs: Math.min(...openings.map(({ opensMs }) => opensMs)) };
}

/** Copies go only while one of the budget's windows is open. */
export const windowsRule: Rule = {
  appliesTo: ({ rules }) => Boolean(rules.windows?.length),
  limitsCopies: false,
  waivable: false,
  variesByCopy: false,
  needsExpected: () => false,
  track: () => undefined,
  nextChangeMs(budget, nowMs) {
    const state = windowState(budget.rules.windows, nowMs);
    return 'error' in state ? Infinity : state.untilMs;
  },
  validate(budget, nowMs) {
    const state = windowState(budget.rules.windows, nowMs);
    return 'error' in state ? { code: 'BudgetMisconfigured', message: `${titleOf(budget)} ${state.error}` } : undefined;
  },
  check(context) {
    const { snapshot, budget, nowMs } = context;
    const state = windowState(budget.rules.windows, nowMs);
    if ('error' in state) return misconfigured(context, state.error);
    if (state.open) return undefined;
    return {
      code: 'OutsideWindow',
      message: `${titleOf(budget)} lets ${snapshot.name} be disrupted only inside its windows; the next opens at ${formatTime(state.untilMs)}`,
      untilMs: state.untilMs,
    };
  },
};
