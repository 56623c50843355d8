import type { LedgerEntries } from '#api/kinds/ledger';

/** Whether the ledger holds a grant for the copy with this UID. */
export function isCopyReserved({ reservations }: LedgerEntries, uid: string): boolean {
  return reservations?.some(({ copy }) => copy.uid === uid) ?? false;
}

/** Whether the ledger holds a grant for any copy in the slot. In the member ledger, that is a cluster's cordon. */
export function isSlotReserved({ reservations }: LedgerEntries, slot: string): boolean {
  return reservations?.some((reservation) => reservation.slot === slot) ?? false;
}
