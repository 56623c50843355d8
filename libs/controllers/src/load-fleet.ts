import { failedWith } from '#api/errors';
import { Fleet, FLEET_KINDS } from '#fleet/fleet';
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
        if (!kind.optional || !failedWith(error, 'NotInstalled')) throw error;
      }
    }),
  );
  return fleet;
}
