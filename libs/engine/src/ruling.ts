import { REFUSAL_CODES } from '#api/codes';
import type { BudgetStanding } from '#api/kinds/eviction';
import { isEnforced } from './budgets.js';
import { censusOf, isUp, type Census } from './census.js';
import { allowedBy, requiredBy } from './count.js';
import { keepsCount } from './rules/count.js';
import { passesHealthGate } from './rules/health-gate.js';
import { kubeFleetCount, satisfiesKubeFleet } from './rules/kubefleet.js';
import { fitsLedger } from './rules/ledger-room.js';
import { keepsPartitions } from './rules/partitions.js';
import type { Question, Reading, Refusal, Rule } from './rules/rule.js';
import { keepsWindows } from './rules/windows.js';
import { keepsZones } from './rules/zones.js';
import type { Budget, Copy, Snapshot } from './snapshot.js';
import { limitUnavailable } from './unavailable.js';

/** How many may go. `unhealthyEvictionPolicy` can waive these for a target that is not available. */
const LIMITS: readonly Rule[] = [keepsCount, keepsZones, keepsPartitions];
const ALWAYS: readonly Rule[] = [satisfiesKubeFleet, fitsLedger, keepsWindows, passesHealthGate];

/** One budget's answer for one copy. */
export interface Ruling {
  readonly budget: Budget;
  readonly standing: BudgetStanding;
  readonly refusal?: Refusal;
}

export function bySeverity(a: Refusal, b: Refusal): number {
  return REFUSAL_CODES.indexOf(a.code) - REFUSAL_CODES.indexOf(b.code);
}

export function rule(snapshot: Snapshot, budget: Budget, target: Copy, nowMs: number, reading?: Reading): Ruling {
  const census = censusOf(snapshot, nowMs, budget.rules.minReadySeconds, target);
  const question: Question = { snapshot, budget, census, target, nowMs, reading };
  const limited = isUp(census, target) ? limits(question) : limitUnavailable(question, limits);
  const [refusal] = [...limited, ...ALWAYS.flatMap((check) => check(question) ?? [])].sort(bySeverity);
  const standing = { ...standingOf(budget, census), ...(refusal && { code: refusal.code, message: refusal.message }) };
  return { budget, standing, refusal };
}

function limits(question: Question): Refusal[] {
  return LIMITS.flatMap((check) => check(question) ?? []);
}

export function standingOf(budget: Budget, { snapshot, up }: Census): BudgetStanding {
  const { kind, name, namespace, generation, rules } = budget;
  const required = requiredBy(rules, snapshot.expected);
  const allowed = typeof required === 'number' ? allowedBy(rules, up.size, required) : 0;
  return {
    kind,
    name,
    ...(namespace !== undefined && { namespace }),
    generation,
    ...(snapshot.expected !== undefined && { expected: snapshot.expected }),
    available: up.size,
    ...(typeof required === 'number' && { required }),
    allowed: budget.fromKubeFleet ? Math.min(allowed, kubeFleetCount(snapshot, budget).allowed) : allowed,
    ...(!isEnforced(budget) && { enforcement: 'Warn' }),
  };
}
