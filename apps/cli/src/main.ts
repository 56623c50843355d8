import { CommanderError } from 'commander';
import { ApiError, messageOf } from '#api/errors';
import { EXIT, exitCodeOf } from './exit.js';
import { complain } from './output/terminal.js';
import { programFor } from './program.js';

// A reader that has seen enough, such as `head`, is no error. A full disk is.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit();
  complain(`cannot write the output: ${error.message}`);
  process.exit(EXIT.error);
});
process.stderr.on('error', () => undefined);

try {
  const words = process.argv.slice(2);
  const program = await programFor((name) => words.includes(name));
  await program.parseAsync(words, { from: 'user' });
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  else {
    complain(
      error instanceof Error && !(error instanceof ApiError) ? (error.stack ?? error.message) : messageOf(error),
    );
    process.exitCode = exitCodeOf(error);
  }
}
