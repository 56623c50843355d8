import { nextFiring } from '#api/cron';
import type { Window } from '#api/kinds/budget-rules';
import { titleOf } from '../budgets.js';
import { misconfigured, timeOf, type Rule } from './rule.js';

interface Opening {
  readonly opensMs: number;
  readonly closesMs: number;
}

// One fleet-wide window is asked about for every placement, and time zone arithmetic is slow.
const lastFound = new WeakMap<Window, (Opening & { askedMs: number }) | { fault: string }>();

/** The opening that is under way, or else the next. */
function openingOf(window: Window, nowMs: number): Opening | { fault: string } {
  const known = lastFound.get(window);
  if (known && ('fault' in known || (known.askedMs <= nowMs && nowMs < known.closesMs))) return known;
  const durationMs = window.durationMinutes * 60_000;
  const opensMs = nextFiring(window, nowMs - durationMs);
  const opening = typeof opensMs === 'number' ? { opensMs, closesMs: opensMs + durationMs, askedMs: nowMs } : opensMs;
  lastFound.set(window, opening);
  return opening;
}

/** Whether any window is open and until when that stays so, or why one cannot be read. */
export function windowState(
  windows: readonly Window[],
  nowMs: number,
): { open: boolean; untilMs: number } | { fault: string } {
  const openings: Opening[] = [];
  for (const window of windows) {
    const opening = openingOf(window, nowMs);
    if ('fault' in opening) return { fault: `has a window that cannot be read: ${opening.fault}` };
    openings.push(opening);
  }
  const current = openings.filter(({ opensMs }) => opensMs <= nowMs);
  return current.length > 0
    ? { open: true, untilMs: Math.max(...current.map(({ closesMs }) => closesMs)) }
    : { open: false, untilMs: Math.min(...openings.map(({ opensMs }) => opensMs)) };
}

export const keepsWindows: Rule = (question) => {
  const { snapshot, budget, nowMs } = question;
  if (!budget.rules.windows?.length) return undefined;
  const state = windowState(budget.rules.windows, nowMs);
  if ('fault' in state) return misconfigured(question, state.fault);
  if (state.open) return undefined;
  return {
    code: 'OutsideWindow',
    message: `${titleOf(budget)} lets ${snapshot.name} be disrupted only inside its windows; the next opens at ${timeOf(state.untilMs)}`,
    untilMs: state.untilMs,
  };
};
