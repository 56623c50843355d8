import { InvalidArgumentError, Option, type Command } from 'commander';
import { ApiError } from '#api/errors';
import { refOf, type ObjectRef } from '#api/object';
import { DURATION_FORMS, durationMs } from '#services/duration';

export function duration(text: string): number {
  const ms = durationMs(text);
  if (ms === undefined) throw new InvalidArgumentError(`Write ${DURATION_FORMS}.`);
  return ms;
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Write a whole number from ${min} to ${max}.`);
  };
}

/** Rejects an empty value, so that an unset shell variable is not read as "select everything" or as a command. */
export function nonEmpty(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, nonEmpty(text)];
}

export function requireReason({ force, reason }: { force?: boolean; reason?: string }): void {
  if (force && !reason?.trim()) throw new ApiError('Invalid', '--force needs a --reason, for the history');
}

export function outputOption(...formats: string[]): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats);
}

export interface FileFlags {
  filename?: string[];
  recursive?: boolean;
}

export function addFileOptions(command: Command, help: string, { mandatory = false } = {}): Command {
  const filename = new Option('-f, --filename <path>', `${help}; repeatable`).argParser(repeated);
  return command
    .addOption(filename.makeOptionMandatory(mandatory))
    .option('-R, --recursive', 'read subdirectories too');
}

export function namespaceOption(): Option {
  return new Option('-n, --namespace <name>', 'the same as writing namespace/name').argParser(nonEmpty);
}

/** Reads `name` or `namespace/name`, together with -n. */
export function refFrom(key: string, namespace: string | undefined): ObjectRef {
  if (!/^([^/]+\/)?[^/]+$/.test(key)) throw new ApiError('Invalid', `write "${key}" as name or namespace/name`);
  const ref = refOf(key);
  if (ref.namespace && namespace && ref.namespace !== namespace) {
    throw new ApiError('Invalid', `${key} is not in the namespace ${namespace}; leave -n out`);
  }
  return { name: ref.name, namespace: ref.namespace ?? namespace };
}
