import type { History } from '../history.js';
import { checkDrained } from './drains.js';
import { checkGrantExplained, checkStatuses } from './explanations.js';
import { isFinal, subjectOf, versionsOf } from './facts.js';
import { grantsOf } from './grants.js';
import { checkOrder, checkPace, checkRest } from './liveness.js';
import { checkOnce } from './once.js';
import { checkPayment, checkRemoval, checkReplacements, isOrphanRemoval } from './replacements.js';
import { checkCordon, checkDelete, checkReserved } from './safety.js';

export interface Violation {
  /** Safe, read your writes, exactly once, unknown means no, explained, live. */
  readonly promise: 1 | 2 | 3 | 4 | 5 | 6;
  readonly text: string;
}

export type Report = (promise: Violation['promise'], text: string) => void;

/** Holds a finished run against the six promises, and counts the outcomes that it went through. */
export function check(
  history: History,
  end: { nowMs: number; quiet: boolean },
  count: (what: string) => void,
): Violation[] {
  const violations: Violation[] = [];
  const report: Report = (promise, text) => violations.push({ promise, text });
  const { grants, strays } = grantsOf(history);

  for (const stray of strays) {
    if (isOrphanRemoval(history, stray)) count('replacement orphaned');
    else report(3, `v${stray.version} removed ${stray.key}, which nothing had been granted`);
  }
  checkReplacements(history, report, count);
  grants.forEach((grant, index) => {
    const earlier = grants.slice(0, index).filter(({ key }) => key === grant.key);
    checkReserved(grant, report);
    if (grant.isRemoval) {
      count(grant.effect ? 'replacement removed' : 'removal withdrawn');
      if (grant.effect) checkRemoval(history, grant, earlier, report);
      return;
    }
    count(`${grant.key ? 'delete' : 'cordon'} ${grant.effect ? 'landed' : 'withdrawn'}`);
    if (grant.effect) (grant.key ? checkDelete : checkCordon)(history, grant, earlier, report);
    if (!grant.key) return;
    checkPayment(history, grant, report, count);
    checkGrantExplained(history, grant, earlier, report);
    checkOrder(history, grant, earlier, report);
  });

  for (const { kind, object } of history.writesOf('ClusterEviction').filter(({ before }) => !before)) {
    const life = versionsOf(history, kind, object.metadata.uid);
    const ofPlacement = grants.filter(({ key }) => key === subjectOf(object));
    checkOnce(
      history,
      life,
      ofPlacement.filter(({ request }) => request === life[0]),
      report,
    );
    checkStatuses(history, life, ofPlacement, report);
    const said = life.flatMap(({ object: { status } }) => (status ? `${status.phase} ${status.code}` : []));
    for (const decision of new Set(said)) count(`decision ${decision}`);
    if (life.at(-1)!.gone && !isFinal(life.at(-1)!.object)) count('eviction cancelled');
    count('eviction created');
  }

  for (const write of history.writesOf('ClusterDrain')) checkDrained(history, write, report, count);
  for (const error of history.errors) report(6, error);
  checkPace(history, report);
  if (end.quiet) checkRest(history, grants, end.nowMs, report, count);
  else report(6, 'the hubs never stopped writing');
  return violations;
}
