import type { Reservation } from '#api/kinds/ledger';
import { release, withdraw } from './ledger.js';
import type { Snapshot } from './model.js';

// A round may stop at any point, so the next one can find reservations in the ledger that it did not make. Bindings,
// cordons and pods all recover them by this one procedure, and differ only in the evidence that they give it.

/** An older grant was made on facts that may no longer hold, so it is decided again instead of being carried out. */
export const GRANT_LIFETIME_MS = 30_000;

export interface ReservationEvidence {
  /** The copy is seen to be gone or going, so every later read counts it as down without the reservation. */
  hasLanded(reservation: Reservation): boolean;
  /** The write that was granted could still succeed, if a process that was frozen sent it now. */
  canLand(reservation: Reservation): boolean;
  /** Whoever holds the reservation still asks for it. */
  isWanted(reservation: Reservation): boolean;
}

export interface RecoveredReservations {
  /** The snapshot without the reservations that have landed or never can. */
  readonly snapshot: Snapshot;
  readonly withdrawn: readonly Reservation[];
  /** Grants that still hold, and that this round should carry out. */
  readonly toResume: readonly Reservation[];
  /** Grants that must not land but still could. They stay in the ledger until a later round sees them fenced. */
  readonly toFence: readonly Reservation[];
}

export function recoverReservations(
  snapshot: Snapshot,
  evidence: ReservationEvidence,
  nowMs: number,
): RecoveredReservations {
  const [withdrawn, toResume, toFence]: [Reservation[], Reservation[], Reservation[]] = [[], [], []];
  let rest = snapshot;
  for (const reservation of snapshot.ledger.reservations ?? []) {
    // A clock that was set back must not make an old grant look recent.
    const isRecent = Math.abs(nowMs - Date.parse(reservation.at)) < GRANT_LIFETIME_MS;
    if (evidence.hasLanded(reservation)) {
      rest = release(rest, reservation);
    } else if (!evidence.canLand(reservation)) {
      rest = withdraw(rest, reservation);
      withdrawn.push(reservation);
    } else {
      (isRecent && evidence.isWanted(reservation) ? toResume : toFence).push(reservation);
    }
  }
  return { snapshot: rest, withdrawn, toResume, toFence };
}
