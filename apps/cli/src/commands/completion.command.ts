import { Argument, type Command } from 'commander';
import { print } from '../output/print.js';
import { programFor } from '../program.js';
import { KIND_NAMES } from '../resource-arguments.js';

/** The values to offer for a command's first argument. */
function argumentChoicesOf({ registeredArguments: [first] }: Command): readonly string[] {
  return first?.name() === 'kind' ? KIND_NAMES : (first?.argChoices ?? []);
}

function bash({ commands }: Command): string {
  const cases = commands.flatMap((command) => {
    const name = command.name();
    const values = command.options
      .filter(({ required }) => required)
      .map(({ short, long, argChoices = [] }) => {
        const patterns = [short, long].filter(Boolean).map((flag = '') => `${name}:${flag}`);
        return `    ${patterns.join('|')}) offered="${argChoices.join(' ')}" ;;`;
      });
    const flags = command.options.flatMap(({ long }) => long ?? []);
    return [...values, `    ${name}:*) offered="${[...argumentChoicesOf(command), ...flags, '--help'].join(' ')}" ;;`];
  });
  return `_unmoor() {
  local offered command="\${COMP_WORDS[1]}"
  [ "$COMP_CWORD" -gt 1 ] || command=""
  case "$command:\${COMP_WORDS[COMP_CWORD-1]}" in
${cases.join('\n')}
    *) offered="${commands.map((command) => command.name()).join(' ')} --help --version" ;;
  esac
  COMPREPLY=($(compgen -W "$offered" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _unmoor unmoor`;
}

function fish({ commands }: Command): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const lines = commands.flatMap((command) => {
    const within = `-n '__fish_seen_subcommand_from ${command.name()}'`;
    const flags = command.options.map(({ short, long = '', required, argChoices, description }) => {
      const value = argChoices ? ` -x -a ${quoted(argChoices.join(' '))}` : required ? ' -r -F' : '';
      return `${within} -l ${long.slice(2)}${short ? ` -s ${short.slice(1)}` : ''}${value} -d ${quoted(description)}`;
    });
    const itself = `-f -n __fish_use_subcommand -a ${command.name()} -d ${quoted(command.summary())}`;
    return [itself, `-f ${within} -a ${quoted(argumentChoicesOf(command).join(' '))}`, ...flags];
  });
  return lines.map((line) => `complete -c unmoor ${line}`).join('\n');
}

const SCRIPTS = {
  bash,
  zsh: (program: Command) => `autoload -U +X bashcompinit && bashcompinit\n${bash(program)}`,
  fish,
};

export const EXAMPLES = [
  'source <(unmoor completion bash)',
  'source <(unmoor completion zsh)   # after compinit',
  'unmoor completion fish | source',
];

export function define(command: Command): void {
  command
    .addArgument(new Argument('<shell>', 'the shell to complete in').choices(Object.keys(SCRIPTS)))
    .action(async (shell: keyof typeof SCRIPTS) => print(SCRIPTS[shell](await programFor(() => true))));
}
