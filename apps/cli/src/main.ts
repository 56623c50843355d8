import { CommanderError } from 'commander';
import { ApiError, failedWith, messageOf } from '#api/errors';
import { EXIT } from './exit-codes.js';
import { onOutputError, printError } from './output/print.js';
import { programFor } from './program.js';

process.stdout.on('error', onOutputError);
process.stderr.on('error', () => undefined);

try {
  const args = process.argv.slice(2);
  const program = await programFor((name) => args.includes(name));
  await program.parseAsync(args, { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  else {
    const isUnexpected = error instanceof Error && !(error instanceof ApiError);
    printError(isUnexpected ? (error.stack ?? error.message) : messageOf(error));
    process.exitCode = failedWith(error, 'Invalid', 'TooLarge', 'NotAllowed') ? EXIT.usage : EXIT.error;
  }
}
