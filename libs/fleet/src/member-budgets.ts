// Member clusters as a subject of the engine: each is a copy that is available while it is in service.
import type { BlockerCode } from '#api/codes';
import { MEMBER_BUDGET } from '#api/kind';
import type { Explanation } from '#api/kinds/eviction';
import type { LedgerEntries } from '#api/kinds/ledger';
import type { MemberDisruptionBudget } from '#api/kinds/member-budget';
import type { Stored } from '#api/object';
import { selects } from '#api/selector';
import { compareText } from '#api/words';
import { entriesOf } from '#engine/ledger';
import { outlookOf, type Outlook } from '#engine/outlook';
import { recover } from '#engine/recovery';
import { withCommonOpening } from '#engine/rules/common-opening';
import { bySeverity, rule } from '#engine/ruling';
import type { Budget, Copy, Snapshot, Subject } from '#engine/snapshot';
import type { Fleet } from './fleet.js';
import { whyBudgetsMayBeLost } from './lost-budgets.js';
import type { MemberFacts } from './member.js';
import { MEMBER_LEDGER } from './outages.js';
import { isCordoned } from './taints.js';

export type MemberBudget = Stored<MemberDisruptionBudget>;

const CLUSTERS: Subject = {
  one: 'cluster',
  many: 'clusters',
  going: 'being cordoned',
  replaceable: false,
  sharesLedger: true,
};

export function budgetOf({ metadata: { name, generation }, spec }: MemberBudget): Budget {
  return { kind: MEMBER_BUDGET.kind, name, generation, rules: spec };
}

function copyOf(fleet: Fleet, member: MemberFacts, isReturning: boolean, nowMs: number): Copy {
  const { name, uid, version } = member;
  const host = fleet.healthOf(name, nowMs);
  const copy = { name, uid, version, slot: name, host, leaving: false, placed: true, wanted: true };
  // A cluster that is known to be out already needs no second slot. One that is only silent may be in full service.
  const isOut = host === 'Silent' ? fleet.health.isDead(name, nowMs) : host !== 'Healthy';
  if (isOut || isCordoned(member)) return { ...copy, failedAtMs: 0, trouble: 'cordoned' };
  return isReturning ? { ...copy, mayServe: true, trouble: 'not yet back in service' } : { ...copy, servingSinceMs: 0 };
}

/** Every member and every member budget. Only its ledger is ever used whole: each budget judges its own part. */
export function memberSnapshot(
  fleet: Fleet,
  nowMs: number,
  ledger: LedgerEntries = fleet.ledgers.get(MEMBER_LEDGER)?.spec ?? {},
): Snapshot {
  const returning = new Set(ledger.outages?.map(({ cluster }) => cluster));
  const copies = [...fleet.members.values()].map((member) => copyOf(fleet, member, returning.has(member.name), nowMs));
  return {
    name: 'the fleet',
    subject: CLUSTERS,
    state: 'Present',
    copies,
    budgets: [...fleet.memberBudgets.values()].map(budgetOf),
    ledger: entriesOf(ledger),
    labelsOf: (cluster) => fleet.members.get(cluster)?.labels,
  };
}

const parts = new WeakMap<Snapshot, Map<MemberBudget, Snapshot>>();

/** Kept, so that judging every cluster of a snapshot counts the fleet once and not once for each. */
function partFor(whole: Snapshot, budget: MemberBudget): Snapshot {
  const kept = parts.get(whole) ?? new Map<MemberBudget, Snapshot>();
  const part = kept.get(budget) ?? select(whole, budget);
  parts.set(whole, kept.set(budget, part));
  return part;
}

function select(whole: Snapshot, budget: MemberBudget): Snapshot {
  const selected = ({ slot }: { slot: string }): boolean => selects(budget.spec.clusterSelector, whole.labelsOf(slot));
  const copies = whole.copies.filter(selected);
  // A recovery that an earlier version recorded names no cluster, and counts for every budget.
  const recoveries = whole.ledger.recoveries?.filter(({ slot }) => slot === undefined || selected({ slot }));
  const ledger = { ...whole.ledger, evicted: whole.ledger.evicted?.filter(selected), recoveries };
  const name = copies.length === whole.copies.length ? whole.name : 'the selected part of the fleet';
  return { ...whole, name, copies, expected: copies.length, budgets: [budgetOf(budget)], ledger };
}

export interface CordonVerdict {
  readonly explanation: Explanation;
  readonly refusal?: { readonly code: BlockerCode; readonly message: string; readonly untilMs?: number };
}

export function memberBudgetsOf(fleet: Fleet, cluster: string): MemberBudget[] {
  return [...fleet.memberBudgets.values()]
    .filter(({ spec }) => selects(spec.clusterSelector, fleet.members.get(cluster)?.labels))
    .sort((a, b) => compareText(a.metadata.name, b.metadata.name));
}

/** What the member budgets say of taking the cluster out of service. `filedAt` is when the drain that asks was created. */
export function judgeCordon(
  fleet: Fleet,
  whole: Snapshot,
  target: Copy,
  nowMs: number,
  filedAt?: string,
): CordonVerdict {
  const rulings = memberBudgetsOf(fleet, target.slot).map((budget) =>
    rule(partFor(whole, budget), budgetOf(budget), target, nowMs),
  );
  const budgets = rulings.map(({ standing }) => standing);
  const lost = filedAt && whyBudgetsMayBeLost(fleet, [MEMBER_BUDGET], budgets, filedAt);
  if (lost) return { explanation: { code: 'ViewStale', message: lost }, refusal: { code: 'ViewStale', message: lost } };
  const [first] = rulings.flatMap((ruling) => ruling.refusal ?? []).sort(bySeverity);
  if (!first) {
    return {
      explanation: {
        code: budgets.length > 0 ? 'WithinBudget' : 'NoBudget',
        message: `${target.slot} may be cordoned`,
        budgets,
      },
    };
  }
  const refusal = withCommonOpening(
    first,
    target.slot,
    rulings.map(({ budget }) => budget),
    nowMs,
  );
  const code = refusal.code === 'BudgetExhausted' ? 'MemberBudgetExhausted' : refusal.code;
  return { explanation: { code: refusal.code, message: refusal.message, budgets }, refusal: { ...refusal, code } };
}

export function memberBudgetOutlook(
  fleet: Fleet,
  object: MemberBudget,
  nowMs: number,
): { budget: Budget; outlook: Outlook } {
  const part = partFor(recover(memberSnapshot(fleet, nowMs), nowMs), object);
  const budget = budgetOf(object);
  return { budget, outlook: outlookOf(part, budget, part.copies.length, nowMs) };
}
