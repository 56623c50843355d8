import type { Command } from 'commander';
import type { Uncordoning, UnmoorClient } from '#api/unmoor-client';
import { requireTargets } from '#services/require-targets';
import { outputOption } from '../arguments.js';
import { withClient } from '../connection/connect.js';
import { addScope, requireScope, type Scope, type ScopeFlags } from '../drain/drain-flags.js';
import { listMembers, listMembersIfAllowed } from '../drain/list-members.js';
import { ignoreClosedPipe, print, printJson, sanitize } from '../output/print.js';

interface Flags extends ScopeFlags {
  output?: 'json';
}

export const EXAMPLES = ['unmoor uncordon east-1', 'unmoor uncordon -l topology.kubernetes.io/zone=east'];

export function define(command: Command): void {
  addScope(command)
    .addOption(outputOption('json'))
    .action((names: string[], flags: Flags) => {
      const scope = requireScope(names, flags);
      return withClient(command, (client) => uncordon(client, scope, flags));
    });
}

async function uncordon(client: UnmoorClient, scope: Scope, { output }: Flags): Promise<void> {
  const members = await (scope.clusterNames ? listMembersIfAllowed(client) : listMembers(client));
  ignoreClosedPipe();
  const items: Uncordoning[] = [];
  for (const name of members ? requireTargets(members, scope) : (scope.clusterNames ?? [])) {
    const item = await client.uncordon(name);
    items.push(item);
    if (!output) print(`${sanitize(name)} ${item.outcome === 'unchanged' ? 'was not cordoned' : item.outcome}`);
  }
  if (output) printJson({ items });
}
