import type { Command } from 'commander';
import { addCopyOptions, addEvictionOptions, type EvictionFlags } from '../eviction/eviction-flags.js';
import { runEviction } from '../eviction/run-eviction.js';

export const EXAMPLES = [
  'unmoor evict web --from east-1 --dry-run',
  'unmoor evict shop/cart --from east-1 --wait 10m --reason "kernel upgrade"',
  'unmoor evict web --from east-1 --force --reason "the rack is on fire"',
];

export function define(command: Command): void {
  addCopyOptions(command).option('--replace-first', 'start a replacement first, if one can start');
  addEvictionOptions(command, 'stay queued this long while the budgets refuse').action(
    (key: string, flags: EvictionFlags) => runEviction(command, key, flags),
  );
}
