import type { Diagnosis } from '#api/assessment';
import { keyOf, labelOf, refOf } from '#api/object';
import { noneMatch } from '#api/selector';
import { didYouMean } from '#api/suggest';
import { compareText, countOf, listOf } from '#api/words';
import { applicable, guardsCopies, idOf, isEnforced, titleOf } from '#engine/budgets';
import { lastingRefusalsOf, type Outlook } from '#engine/outlook';
import { tracksOf } from '#engine/recovery';
import { whyNeverOpen } from '#engine/rules/common-opening';
import { timeOf } from '#engine/rules/rule';
import { windowState } from '#engine/rules/windows';
import type { Snapshot } from '#engine/snapshot';
import { topologyKeyOf } from '#engine/spread';
import { outlooksOf } from './assess.js';
import type { BudgetFacts } from './budget.js';
import type { Fleet } from './fleet.js';
import { kindsIn, MEMBER } from './kinds.js';
import { diagnoseFleet } from './doctor-fleet.js';
import { budgetOf, memberBudgetOutlook, memberBudgetsOf } from './member-budgets.js';
import { snapshotOf } from './snapshot.js';

type Check = (fleet: Fleet, snapshots: readonly Snapshot[], nowMs: number) => Diagnosis[];

/** For a budget that would refuse with this code even with everything available. */
export function checkFor(code: string): Diagnosis['check'] {
  if (code === 'BudgetMisconfigured') return code;
  return code === 'TopologyUnknown' ? 'TopologyLabelMissing' : 'BudgetAllowsNothing';
}

/** Why a budget selects no placement, with a guess at the slip. */
export function whySelectsNothing(fleet: Fleet, { placement = '', selector, namespace }: BudgetFacts): string {
  if (selector) return noneMatch(namespace ? `placement in namespace ${namespace}` : 'placement', selector);
  // A team's budget must not reveal the names in other namespaces.
  const keys = [...fleet.placements.values()].map(({ key }) => key);
  const visible = keys.filter((key) => namespace === undefined || refOf(key).namespace === namespace);
  return `there is no placement ${placement}${didYouMean(placement, visible)}`;
}

const budgetsThatBlock: Check = (fleet, snapshots, nowMs) => {
  const blocked = new Map<string, Outlook[]>();
  for (const { name } of snapshots) {
    for (const [id, outlook] of outlooksOf(fleet, name, nowMs)) {
      // A missing label has a check of its own.
      if (outlook.never && outlook.never.code !== 'TopologyUnknown')
        blocked.set(id, (blocked.get(id) ?? []).concat(outlook));
    }
  }
  return [...fleet.budgets.values()].flatMap((budget): Diagnosis[] => {
    const outlooks = blocked.get(idOf(budget)) ?? [];
    const [first] = lastingRefusalsOf(budget, outlooks, nowMs);
    if (!first) return [];
    const others = outlooks.filter(({ never }) => never?.message !== first.message).length;
    const more = others > 0 ? ` (and so for ${countOf(others, 'more placement')})` : '';
    return [
      {
        severity: budget.rules.enforcement === 'Warn' ? 'warning' : 'error',
        check: checkFor(first.code),
        kind: budget.kind,
        name: keyOf(budget),
        message: first.message + more,
      },
    ];
  });
};

/** A monthly window opens sooner than this. */
const LONG_SHUT_MS = 32 * 86_400_000;

const budgetsShutForLong: Check = (fleet, _snapshots, nowMs) =>
  [...fleet.budgets.values()].flatMap((budget): Diagnosis[] => {
    const state = budget.rules.windows?.length ? windowState(budget.rules.windows, nowMs) : undefined;
    if (!state || 'fault' in state || state.open || state.untilMs - nowMs < LONG_SHUT_MS) return [];
    const message = `${titleOf(budget)} allows nothing until its window opens at ${timeOf(state.untilMs)}`;
    return [{ severity: 'warning', check: 'BudgetAllowsNothing', kind: budget.kind, name: keyOf(budget), message }];
  });

/** Each set of budgets is reported once, on the first thing that they all guard. */
const windowsThatNeverMeet: Check = (fleet, snapshots, nowMs) => {
  const guarded = [
    ...snapshots.map((snapshot) => ({ name: snapshot.name, budgets: applicable(snapshot).filter(isEnforced) })),
    ...[...fleet.members.values()].map(({ name }) => ({ name, budgets: memberBudgetsOf(fleet, name).map(budgetOf) })),
  ];
  const found = new Map<string, Diagnosis>();
  for (const { name, budgets } of guarded) {
    const timed = budgets.filter(({ rules }) => rules.windows?.length);
    const [first, id] = [timed[0], timed.map(idOf).join()];
    const message = found.has(id) ? undefined : whyNeverOpen(name, timed, nowMs);
    if (first && message !== undefined)
      found.set(id, { severity: 'error', check: 'BudgetAllowsNothing', kind: first.kind, name: keyOf(first), message });
  }
  return [...found.values()];
};

const budgetsThatSelectNothing: Check = (fleet) =>
  [...fleet.budgets.values()]
    .filter((budget) => fleet.selectedBy(budget).length === 0)
    .map((budget) => ({
      severity: 'warning',
      check: 'BudgetSelectsNothing',
      kind: budget.kind,
      name: keyOf(budget),
      message: `${titleOf(budget)} guards nothing: ${whySelectsNothing(fleet, budget)}`,
    }));

const memberBudgets: Check = (fleet, _snapshots, nowMs) =>
  [...fleet.memberBudgets.values()].flatMap((object): Diagnosis[] => {
    const { budget, outlook } = memberBudgetOutlook(fleet, object, nowMs);
    const about = { kind: budget.kind, name: budget.name };
    if (!outlook.standing.expected) {
      const message = `${titleOf(budget)} guards nothing: ${noneMatch('member cluster', object.spec.clusterSelector)}`;
      return [{ ...about, severity: 'warning', check: 'BudgetSelectsNothing', message }];
    }
    if (!outlook.never) return [];
    const { code, message } = outlook.never;
    return [{ ...about, severity: 'error', check: checkFor(code), message }];
  });

const guardsOfPlacements: Check = (_fleet, snapshots) =>
  snapshots.flatMap((snapshot): Diagnosis[] => {
    const { name } = snapshot;
    const about = { severity: 'warning', kind: kindsIn(refOf(name).namespace).placement.kind, name } as const;
    const guards = applicable(snapshot).filter(guardsCopies);
    if (guards.length === 0) {
      const message = `no enforced budget limits how many copies of ${name} may go; give it one`;
      return [{ ...about, check: 'PlacementUnprotected', message }];
    }
    const message = `${listOf(guards.map(titleOf))} each guard ${name}; all must agree, so the strictest decides`;
    return guards.length > 1 ? [{ ...about, check: 'BudgetsOverlap', message }] : [];
  });

const topologyLabels: Check = (fleet, snapshots) => {
  const lacking = new Map<string, { cluster: string; key: string; placements: Set<string> }>();
  for (const snapshot of snapshots) {
    for (const key of tracksOf(snapshot).map(topologyKeyOf)) {
      for (const { slot: cluster, leaving } of snapshot.copies) {
        if (leaving || labelOf(fleet.members.get(cluster)?.labels, key) !== undefined) continue;
        const found = lacking.get(`${cluster} ${key}`) ?? { cluster, key, placements: new Set<string>() };
        lacking.set(`${cluster} ${key}`, found);
        found.placements.add(snapshot.name);
      }
    }
  }
  return [...lacking.values()].map(({ cluster, key, placements }) => ({
    severity: 'error',
    check: 'TopologyLabelMissing',
    kind: MEMBER.kind,
    name: cluster,
    message: fleet.members.get(cluster)
      ? `${cluster} lacks the label ${key}, so evictions of ${listOf([...placements].sort())} are refused; label it`
      : `${cluster} is no member of the fleet and so has no ${key}, but ${listOf([...placements].sort())} still has a binding there, for which other evictions are refused; evict that copy, with force if need be`,
  }));
};

const CHECKS = [
  budgetsThatBlock,
  budgetsShutForLong,
  windowsThatNeverMeet,
  budgetsThatSelectNothing,
  memberBudgets,
  guardsOfPlacements,
  topologyLabels,
];

/** What would go wrong on the night of an upgrade, errors first. */
export function diagnose(fleet: Fleet, nowMs: number): Diagnosis[] {
  const snapshots = [...fleet.placements.values()]
    .filter(({ deleting }) => !deleting)
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ key }) => snapshotOf(fleet, key, nowMs));
  return [...CHECKS.flatMap((check) => check(fleet, snapshots, nowMs)), ...diagnoseFleet(fleet, nowMs)].sort(
    (a, b) => compareText(a.severity, b.severity) || compareText(a.check, b.check) || compareText(a.name, b.name),
  );
}
