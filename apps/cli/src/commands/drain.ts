import { Option, type Command } from 'commander';
import { isDrainFinished } from '#api/codes';
import { ApiError, failedWith } from '#api/errors';
import { DRAIN } from '#api/kind';
import { listOf } from '#api/words';
import type { Hub } from '#controllers/desk/hub';
import { everyOf } from '#controllers/desk/listing';
import { BINDING, NAMESPACED_BINDING } from '#fleet/kinds';
import { isCordoned } from '#fleet/taints';
import { nonEmpty, outputOption, requireReason } from '../arguments.js';
import { withHub } from '../connection/connect.js';
import { addConnectionOptions } from '../connection/options.js';
import { attend } from '../drain/attendance.js';
import { addScope, addSpecOptions, requireScope, scopeOf, withFlags, type ScopeFlags } from '../drain/flags.js';
import { membersIfAllowed } from '../drain/members.js';
import { hasPausedItself, type Drain } from '../drain/drain.js';
import { open, type Opened, type Request } from '../drain/opening.js';
import { cancel, pause } from '../drain/steering.js';
import { EXIT } from '../exit.js';
import { examples, PROGRAM } from '../invocation.js';
import { printOutcome } from '../output/drains.js';
import { titleOf } from '../output/objects.js';
import { complain, note, print, printJson } from '../output/terminal.js';
import { pickupOption, type PickupFlags } from '../pickup.js';

interface Flags extends ScopeFlags, Request, PickupFlags {
  pause?: boolean;
  cancel?: boolean;
  wait: boolean;
  output?: 'json';
}

export function define(command: Command): void {
  addSpecOptions(addScope(command))
    .option('--no-force', 'make a forced drain keep the budgets again')
    .option('--name <name>', "the drain's name; running again with it attaches (default: made up)", nonEmpty)
    .addOption(new Option('--no-wait', 'file the drain and return').conflicts('exec'))
    .addOption(pickupOption('give up if no hub starts it in this time'))
    .addOption(outputOption('json'))
    .optionsGroup('With --name:')
    .addOption(new Option('--pause', 'start nothing more').conflicts(['resume', 'cancel']))
    .addOption(new Option('--resume', 'go on after a pause or a failure').conflicts('cancel'))
    .option('--cancel', 'delete the drain; its clusters stay cordoned');
  addConnectionOptions(command)
    .addHelpText(
      'after',
      examples(
        'unmoor drain east-1 --reason "kernel upgrade"',
        'unmoor drain -l env=prod --name v135 --max-concurrent-clusters 2 --exec \'./upgrade "$UNMOOR_CLUSTER"\'',
        'unmoor drain --name v135 --pause',
      ),
    )
    .action((names: string[], flags: Flags) => drain(command, names, flags));
}

async function drain(command: Command, names: string[], flags: Flags): Promise<void> {
  const { name, exec, resume, wait } = flags;
  requireReason(flags);
  const acknowledge = (object: Drain, verb: string): void =>
    flags.output ? printJson(object) : print(`${titleOf(DRAIN.kind, object.metadata)} ${verb}`);

  if (name === undefined && (flags.pause ?? flags.cancel ?? resume))
    throw new ApiError('Invalid', `--pause, --resume and --cancel need --name; \`${PROGRAM} get drains\` lists them`);
  const scope = name === undefined ? requireScope(names, flags) : scopeOf(names, flags);
  if (name !== undefined && (flags.pause ?? flags.cancel)) {
    if (scope ?? Object.keys(withFlags({}, flags)).length > 0)
      throw new ApiError('Invalid', '--pause and --cancel take only --name; leave the clusters and other flags out');
    const steered = await withHub(command, (hub) => (flags.pause ? pause : cancel)(hub, name));
    acknowledge(steered, flags.pause ? 'paused' : 'cancelled');
    return;
  }

  await withHub(command, async (hub) => {
    const opened = await open(hub, scope, flags);
    const returns = !wait || (resume === true && exec === undefined);
    if (!returns || isDrainFinished(opened.drain)) await stayWith(hub, opened, flags);
    else acknowledge(opened.drain, opened.how === 'filed' ? 'created' : resume ? 'resumed' : 'is under way');
  });
}

async function stayWith(hub: Hub, { drain: found, how }: Opened, flags: Flags): Promise<void> {
  const { name = found.metadata.name, exec, pickupTimeout: pickupMs, output } = flags;
  const again = `${PROGRAM} drain --name ${name}`;
  const onward = `\`${again}${exec === undefined ? '' : ' --exec …'}\``;
  const wasOver = isDrainFinished(found);
  if (wasOver) note(`Drain ${name} had already ended. To drain afresh, give another --name.`);
  else note(`${how === 'filed' ? 'Filed' : 'Attached to'} drain ${found.metadata.name}.`);

  try {
    const { drain: last, faults } = await attend(hub, found, { exec, again, pickupMs, isOurs: how === 'filed' });
    if (faults.length > 0) {
      complain(`${faults.join('\n')}\nonce that is mended, ${onward} goes on where this run stopped`);
      process.exitCode = EXIT.error;
    } else if (last.status && hasPausedItself(last)) {
      if (output) printJson(last);
      else printOutcome(last.status);
      note(`Once that is mended, \`${again} --resume${exec === undefined ? '' : ' --exec …'}\` goes on.`);
      process.exitCode = EXIT.blocked;
    } else if (!last.status || !isDrainFinished(last)) {
      note(`Detached; the drain goes on in the hub${exec === undefined ? '' : ', but no more commands are run'}.`);
      note(`${onward} attaches again, and \`${again} --cancel\` stops it.`);
      process.exitCode = EXIT.interrupted;
    } else {
      if (output) printJson(last);
      else printOutcome(last.status);
      if (how === 'exhausted') note('The clusters that failed have since left the fleet, so nothing is left to drain.');
      else if (last.status.phase !== 'Drained') {
        note(`\`${again} ${exec === undefined ? '--resume' : '--exec …'}\` tries again.`);
        process.exitCode = EXIT.blocked;
      } else if (wasOver) await checkStillDrained(hub, last);
    }
  } catch (error) {
    if (failedWith(error, 'Unavailable', 'Internal'))
      throw new ApiError(error.reason, `${error.message}\nthe drain stays in the hub; ${onward} attaches again`);
    if (!failedWith(error, 'NotFound')) throw error;
    note(`Drain ${name} was cancelled before it finished. What it cordoned stays cordoned.`);
    process.exitCode = EXIT.blocked;
  }
}

/** A script takes exit 0 as leave to switch the clusters off, so an old success must still be true. */
async function checkStillDrained(hub: Hub, { spec, status }: Drain): Promise<void> {
  if (spec.holdUntilUncordoned) return;
  const fleet = await membersIfAllowed(hub);
  const members = status?.clusters?.flatMap(({ name }) => fleet?.members.get(name) ?? []) ?? [];
  const back = members.filter((member) => !isCordoned(member)).map(({ name }) => name);
  const refilled: string[] = [];
  for (const { name: cluster, pinned, kept } of back.length > 0 ? [] : (status?.clusters ?? [])) {
    const bindings = await everyOf(hub, [BINDING, NAMESPACED_BINDING], { cluster });
    if (bindings.length > pinned + kept) refilled.push(cluster);
  }
  if (back.length + refilled.length === 0) return;
  note(
    `${back.length > 0 ? 'Uncordoned' : 'Given bindings'} since, and so no longer drained: ${listOf([...back, ...refilled])}.`,
  );
  process.exitCode = EXIT.blocked;
}
