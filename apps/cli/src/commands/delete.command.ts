import type { Command } from 'commander';
import { ApiError, failedWith } from '#api/errors';
import { namespaceOption } from '../arguments.js';
import { withClient } from '../connection/connect.js';
import { resourceName } from '../output/object-printer.js';
import { ignoreClosedPipe, print } from '../output/print.js';
import { KIND_HELP, parseResourceArgs } from '../resource-arguments.js';
import { notFoundError } from '../suggest-name.js';

interface Flags {
  namespace?: string;
  ignoreNotFound?: boolean;
}

export const EXAMPLES = ['unmoor delete eviction web-off-east-1-x7k2q', 'unmoor delete budget shop/cart'];

export function define(command: Command): void {
  command
    .argument('<kind>', KIND_HELP)
    .argument('[names...]', 'each as name or namespace/name')
    .addOption(namespaceOption())
    .option('--ignore-not-found', 'succeed if it is already gone')
    .action(remove);
}

async function remove(kindArg: string, names: string[], flags: Flags, command: Command): Promise<void> {
  const targets = parseResourceArgs(kindArg, names, flags.namespace);
  if (targets.length === 0) throw new ApiError('Invalid', `name the ${kindArg} to delete`);
  ignoreClosedPipe();
  await withClient(command, async (client) => {
    const missing: string[] = [];
    for (const { kind, ref } of targets) {
      try {
        await client.delete(kind, ref);
        print(`${resourceName(kind.kind, ref)} deleted`);
      } catch (error) {
        if (!failedWith(error, 'NotFound')) throw error;
        if (!flags.ignoreNotFound) missing.push((await notFoundError(client, kind, ref)).message);
      }
    }
    if (missing.length > 0) throw new ApiError('NotFound', missing.join('\n'));
  });
}
