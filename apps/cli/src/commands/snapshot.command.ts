import type { Command } from 'commander';
import { fleetAsYaml } from '#services/fleet-export';
import { withClient } from '../connection/connect.js';
import { printRaw } from '../output/print.js';

export const EXAMPLES = ['unmoor snapshot --context hub > fleet.yaml', 'unmoor doctor -f fleet.yaml'];

export function define(command: Command): void {
  command.action(() =>
    withClient(command, async (client) => {
      for await (const yaml of fleetAsYaml(client)) await printRaw(yaml);
    }),
  );
}
