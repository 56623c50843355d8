import { Command } from 'commander';
import { VERSION } from '#hub/config/version';
import { COMMANDS } from './commands/index.js';
import { addConnectionOptions } from './connection/connection-flags.js';
import { sanitizeLines } from './output/print.js';
import { PROGRAM } from './program-name.js';

const EXIT_CODES =
  '\nExit codes: 0 done, 1 error, 2 usage or bad input, 3 blocked or not drained, 4 invalid eviction,\n130 interrupted.';

const EXAMPLES = [
  'unmoor demo',
  'unmoor serve --simulate',
  'unmoor apply -f fleet.yaml',
  'unmoor status',
  'unmoor evict web --from east-1 --wait 10m --reason "kernel upgrade"',
  'unmoor drain east-1 east-2',
];

function formatExamples(lines: readonly string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line.replaceAll(/(?<=^|[(|] ?)unmoor /g, `${PROGRAM} `)}`).join('\n')}`;
}

/** Lists every command, but imports only those that `shouldLoad` accepts, to keep start-up fast. */
export async function programFor(shouldLoad: (name: string) => boolean): Promise<Command> {
  const program = new Command(PROGRAM)
    .description("Evicts workloads from a fleet's clusters without breaking a disruption budget.")
    .version(VERSION, '--version', 'print the version')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(sanitizeLines(text)) })
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .showHelpAfterError('(add --help for usage and examples)')
    .addHelpText('after', `${formatExamples(EXAMPLES)}\n${EXIT_CODES}`);
  addConnectionOptions(program);
  for (const [name, { summary, load, standalone }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary);
    if (!shouldLoad(name)) continue;
    const loaded = await load();
    loaded.define(command.description(`${summary}.`));
    if (!standalone) addConnectionOptions(command);
    command.addHelpText('after', formatExamples(loaded.EXAMPLES));
  }
  return program;
}
