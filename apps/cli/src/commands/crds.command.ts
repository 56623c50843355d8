import type { Command } from 'commander';
import { crdsAsYaml } from '#api/crds';
import { printRaw } from '../output/print.js';

export const EXAMPLES = ['unmoor crds | kubectl apply -f -'];

export function define(command: Command): void {
  command.action(() => printRaw(crdsAsYaml()));
}
