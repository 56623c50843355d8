import type { Command } from 'commander';
import { crdsAsYaml } from '#api/crds';
import { examples } from '../invocation.js';
import { printRaw } from '../output/terminal.js';

export function define(command: Command): void {
  command.addHelpText('after', examples('unmoor crds | kubectl apply -f -')).action(() => printRaw(crdsAsYaml()));
}
