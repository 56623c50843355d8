import type { Command } from 'commander';
import type { Diagnosis } from '#api/assessment';
import { countOf } from '#api/words';
import { outputOption, repeated } from '../arguments.js';
import { withHub } from '../connection/connect.js';
import { addConnectionOptions } from '../connection/options.js';
import { EXIT } from '../exit.js';
import { examples } from '../invocation.js';
import { printTable, toned } from '../output/table.js';
import { note, printJson } from '../output/terminal.js';

interface Flags {
  filename?: string[];
  recursive?: boolean;
  output?: 'json';
}

export function define(command: Command): void {
  command
    .option('-f, --filename <path>', 'examine a snapshot or other manifests, with no hub; repeatable', repeated)
    .option('-R, --recursive', 'read subdirectories too')
    .addOption(outputOption('json'));
  addConnectionOptions(command)
    .addHelpText('after', examples('unmoor doctor', 'unmoor doctor -f fleet.yaml -f budgets/'))
    .action(async ({ filename, recursive, output }: Flags) => {
      const items = await (filename ? examineFiles(filename, recursive) : withHub(command, (hub) => hub.doctor()));
      const errors = items.filter(({ severity }) => severity === 'error').length;
      if (errors > 0) process.exitCode = EXIT.blocked;
      if (output) {
        printJson({ items });
        return;
      }
      printTable(
        ['Severity', 'Check', 'Object', 'Message'],
        items.map(({ severity, check, name, message }) => [toned(severity), check, name, message]),
      );
      note(
        items.length === 0
          ? 'Nothing wrong found.'
          : `${countOf(errors, 'error')}, ${countOf(items.length - errors, 'warning')}.`,
      );
    });
}

async function examineFiles(paths: string[], recursive: boolean | undefined): Promise<Diagnosis[]> {
  const [{ fleetAt }, { diagnose }] = await Promise.all([import('../offline-fleet.js'), import('#fleet/doctor')]);
  return diagnose(await fleetAt(paths, recursive), Date.now());
}
