import type { Command } from 'commander';
import { EXIT } from '../exit.js';
import { interruption } from '../interrupt.js';
import { examples } from '../invocation.js';

/** Long enough to see a copy start, and short enough to drain the fleet in a few seconds. */
const SIMULATE_DELAY_MS = 700;

export function define(command: Command): void {
  command
    .addHelpText(
      'after',
      `\nIt needs no cluster, takes about 20 seconds and leaves nothing behind.\n${examples('unmoor demo')}`,
    )
    .action(demo);
}

async function demo(): Promise<void> {
  const interrupted = interruption();
  const [{ startHub }, { Stage }, { tour }] = await Promise.all([
    import('#hub/start'),
    import('../demo/stage.js'),
    import('../demo/tour.js'),
  ]);
  const running = await startHub({
    port: 0,
    database: ':memory:',
    simulate: true,
    simulateDelayMs: SIMULATE_DELAY_MS,
    logLevel: 'error',
  });
  const stage = new Stage(running.url, interrupted);
  try {
    await tour(stage, running);
  } catch (error) {
    if (!interrupted.aborted) throw error;
    process.exitCode = EXIT.interrupted;
  } finally {
    await stage.clear();
    await running.stop();
  }
}
