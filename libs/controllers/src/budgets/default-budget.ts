import { unless } from '#api/errors';
import { BUDGET, typeOf } from '#api/kind';
import { idOf } from '#engine/budgets';
import type { Context, Controller } from '../context.js';
import type { View } from '../view/view.js';
import { WorkQueue } from '../work-queue.js';

const NAME = 'default';

export function lacksDefaultBudget({ fleet }: View): string | undefined {
  const exists = fleet.budgets.get(idOf({ kind: BUDGET.kind, name: NAME })) !== undefined;
  return exists ? undefined : `the hub runs with --default-budget, and has yet to create budget ${NAME}`;
}

/** Creates the fallback budget whenever it is missing. One that exists is the admin's to edit. */
export function keepDefaultBudget({ store, view, runtime, signal }: Context): Controller {
  const work = async (): Promise<undefined> => {
    await view.whenSynced(signal);
    if (lacksDefaultBudget(view) === undefined) return;
    const spec = { placementSelector: {}, maxUnavailable: 1, fallback: true };
    await unless(store.create(BUDGET, { ...typeOf(BUDGET), metadata: { name: NAME }, spec }), 'AlreadyExists');
  };
  const queue = new WorkQueue({ subject: 'budget', concurrency: 1, runtime, signal, work });
  view.on('set', signal, (kind, { name }, object) => {
    if (kind === BUDGET && name === NAME && !object) queue.add(NAME);
  });
  queue.add(NAME);
  return queue;
}
