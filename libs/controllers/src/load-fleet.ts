import { failedWith } from '#api/errors';
import { Fleet, FLEET_KINDS } from '#fleet/fleet';
import { NAMESPACED_UPDATE_RUN, UPDATE_RUN } from '#fleet/kinds';
import { pagesOf, type Store } from '#store/port';

/** The fleet as it is now, by listing. For one-off questions where no controller runs. */
export async function loadFleet(store: Pick<Store, 'list' | 'mode'>): Promise<Fleet> {
  const fleet = new Fleet(store.mode);
  await Promise.all(
    FLEET_KINDS.map(async (kind) => {
      try {
        for await (const { items } of pagesOf(store, kind))
          for (const item of items) fleet.set(kind, item.metadata, item);
      } catch (error) {
        // A role that was written for an earlier version of unmoor still answers for every placement that is not External.
        if ((kind === UPDATE_RUN || kind === NAMESPACED_UPDATE_RUN) && failedWith(error, 'Forbidden'))
          fleet.updateRunsProblem = error.message;
        else if (!kind.optional || !failedWith(error, 'NotInstalled')) throw error;
      }
    }),
  );
  return fleet;
}
