// Which of a drain's clusters start next.
import type { ClusterPhase } from '#api/codes';
import type { Blocker } from '#api/kinds/drain';
import { timestamp } from '#api/object';
import { supposeEvicted } from '#engine/ledger';
import { recover } from '#engine/recovery';
import { isOutOfContact, type Snapshot } from '#engine/snapshot';
import type { Fleet } from '../fleet.js';
import { judgeCordon, memberSnapshot } from '../member-budgets.js';
import { isCordoned } from '../taints.js';
import type { Situation, ClusterStanding } from './situation.js';

export const CUT_OFF =
  'no member of the fleet can be reached, so the hub itself may be cut off; mend that, or use force';

/** A failed cluster stays cordoned. A rolling upgrade that went on past each failure could cordon the whole fleet. */
function haltsUpgrade({ fleet, spec }: Situation, { progress, blockers }: ClusterStanding): boolean {
  const leftOut = progress.phase === 'Failed' && isCordoned(fleet.members.get(progress.name));
  // A member that is lost was out before the upgrade came to it. One that ran out of time may only have seemed so.
  const codes = blockers.map(({ code }) => code);
  const isLost = codes.includes('MemberUnreachable') && !codes.includes('TimedOut');
  return spec.holdUntilUncordoned === true && leftOut && !isLost;
}

/** A hub that hears from no member can confirm nothing, so it would only leave one cluster after another cordoned. */
export function seesNoMember(fleet: Fleet, nowMs: number): boolean {
  for (const { name } of fleet.members.values()) if (!isOutOfContact(fleet.healthOf(name, nowMs))) return false;
  return true;
}

/** Gives the free turns to Pending clusters that the member budgets let go, and confirms or takes back Cordoning. */
export function giveTurns(situation: Situation, standings: readonly ClusterStanding[]): ClusterStanding[] {
  const { fleet, spec, nowMs } = situation;
  const holdsTurn = ({ progress, doomed }: ClusterStanding): boolean =>
    !doomed && ['Draining', 'AwaitingUncordon'].includes(progress.phase);
  let free = (spec.cordonOnly ? Infinity : (spec.maxConcurrentClusters ?? 1)) - standings.filter(holdsTurn).length;
  const halted = standings.some((standing) => haltsUpgrade(situation, standing));
  const cutOff = !spec.force && !spec.cordonOnly && seesNoMember(fleet, nowMs);
  let trial: Snapshot | undefined;

  const consider = ({ progress }: ClusterStanding): ClusterStanding => {
    const { name: cluster } = progress;
    const stands = (phase: ClusterPhase, ...blockers: Blocker[]): ClusterStanding => ({
      progress: { ...progress, phase },
      blockers,
    });
    const member = fleet.members.get(cluster);
    if (!member)
      return stands('Failed', { cluster, code: 'ClusterNotFound', message: `${cluster} has left the fleet` });

    const mayStart = free > 0 && !spec.paused && !halted;
    if (mayStart && cutOff && progress.phase === 'Pending') {
      return stands('Pending', { cluster, code: 'MemberUnreachable', message: CUT_OFF });
    }
    if (isCordoned(member) && (mayStart || progress.phase === 'Cordoning')) {
      free--;
      return {
        progress: { ...progress, phase: spec.cordonOnly ? 'Cordoned' : 'Draining', cordonedAt: timestamp(nowMs) },
        blockers: [],
      };
    }
    if (!mayStart && progress.phase === 'Pending') return stands(halted ? 'Skipped' : 'Pending');

    trial ??= recover(memberSnapshot(fleet, nowMs), nowMs);
    const target = trial.copies.find(({ slot }) => slot === cluster);
    // A cordon that is reserved may land at any moment, so it keeps its turn until that is settled.
    if (target && !trial.ledger.reservations?.some(({ slot }) => slot === cluster)) {
      if (!mayStart) return stands('Pending');
      const { refusal } = judgeCordon(fleet, trial, target, nowMs, situation.drain.metadata.creationTimestamp);
      if (refusal && !spec.force)
        return stands(spec.cordonOnly ? 'Failed' : 'Pending', {
          cluster,
          code: refusal.code,
          message: refusal.message,
        });
      trial = supposeEvicted(trial, target, nowMs);
    }
    free--;
    const message = situation.observed?.refusedCordons.get(cluster);
    return message ? stands('Cordoning', { cluster, code: 'WriteRefused', message }) : stands('Cordoning');
  };

  const step = (all: readonly ClusterStanding[], phase: ClusterPhase): ClusterStanding[] =>
    all.map((standing, index) => (standings[index]?.progress.phase === phase ? consider(standing) : standing));
  return step(step(standings, 'Cordoning'), 'Pending');
}
