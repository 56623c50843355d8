import type { Command } from 'commander';
import type { DrainSpec } from '#api/kinds/drain';
import type { Plan } from '#api/plan';
import { filenameOption, outputOption, recursiveOption } from '../arguments.js';
import { withHub } from '../connection/connect.js';
import { addConnectionOptions, refuseConnection } from '../connection/options.js';
import { addScope, addSpecOptions, requireScope, withFlags, type ScopeFlags, type SpecFlags } from '../drain/flags.js';
import { EXIT } from '../exit.js';
import { examples } from '../invocation.js';
import { printPlan } from '../output/plan.js';
import { note, printJson } from '../output/terminal.js';

interface Flags extends ScopeFlags, SpecFlags {
  filename?: string[];
  recursive?: boolean;
  output?: 'json' | 'wide';
}

export function define(command: Command): void {
  addSpecOptions(addScope(command))
    .addOption(filenameOption('plan on a snapshot or other manifests, with no hub'))
    .addOption(recursiveOption())
    .addOption(outputOption('json', 'wide'));
  addConnectionOptions(command)
    .addHelpText(
      'after',
      `\nIt takes a drain's flags, but changes nothing and runs no command.\n${examples(
        'unmoor plan east-1 east-2',
        'unmoor plan -l env=prod --hold --max-concurrent-clusters 3 -o wide',
        'unmoor snapshot | unmoor plan --all --hold -f - -f new-budget.yaml',
      )}`,
    )
    .action(async (names: string[], flags: Flags) => {
      const { filename, recursive, output } = flags;
      if (filename) refuseConnection(command, '-f');
      // Asking what force would do needs no excuse.
      const spec = withFlags({ ...requireScope(names, flags), reason: 'plan' }, flags);
      const plan = await (filename
        ? planOnFiles(filename, recursive, spec)
        : withHub(command, (hub) => hub.plan(spec)));
      if (!plan.finishes) process.exitCode = EXIT.blocked;
      if (output === 'json') printJson(plan);
      else printPlan(plan, spec, output === 'wide');
    });
}

async function planOnFiles(paths: string[], recursive: boolean | undefined, spec: DrainSpec): Promise<Plan> {
  const [{ fleetAt }, { checkedPlan }] = await Promise.all([
    import('../offline-fleet.js'),
    import('#controllers/desk/plan'),
  ]);
  const fleet = await fleetAt(paths, recursive);
  const plan = checkedPlan(fleet, spec, Date.now());
  if (fleet.bindings.size === 0)
    note('These files hold no bindings, so nothing runs on the clusters. A snapshot has them.');
  return plan;
}
