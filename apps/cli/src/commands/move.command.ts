import type { Command } from 'commander';
import { ApiError } from '#api/errors';
import { nonEmpty } from '../arguments.js';
import { addCopyOptions, addEvictionOptions, type EvictionFlags } from '../eviction/eviction-flags.js';
import { runEviction } from '../eviction/run-eviction.js';

export const EXAMPLES = [
  'unmoor move pay --from east-1',
  'unmoor move shop/cart --from east-1 --to west-1 --dry-run',
  'unmoor move search --from east-1 --wait 8h --reason "in the next window"',
];

export function define(command: Command): void {
  addCopyOptions(command).option('--to <cluster>', "where to start it (default: by the scheduler's rules)", nonEmpty);
  addEvictionOptions(command, 'how long it may take, queued or starting (default: 15m to start)')
    .addHelpText(
      'after',
      '\nThe old copy goes only once the new one is available. If none can start, the old one stays.',
    )
    .action((key: string, flags: EvictionFlags) => {
      if (flags.to === flags.from) throw new ApiError('Invalid', '--to must name another cluster than --from');
      return runEviction(command, key, { ...flags, requireReplacement: true });
    });
}
