import type { Command } from 'commander';
import { EXIT } from '../exit-codes.js';
import { abortOnInterrupt } from '../interrupt.js';

/** Long enough to see a copy start, and short enough to drain the fleet in a few seconds. */
const SIMULATE_DELAY_MS = 700;

export const EXAMPLES = ['unmoor demo'];

export function define(command: Command): void {
  command
    .addHelpText('after', '\nIt needs no cluster, takes about 20 seconds and leaves nothing behind.')
    .action(startDemo);
}

async function startDemo(): Promise<void> {
  const interrupted = abortOnInterrupt();
  const { startHub } = await import('#hub/start');
  const { DemoRunner } = await import('../demo/demo-runner.js');
  const { runDemo } = await import('../demo/demo-script.js');
  const running = await startHub({
    port: 0,
    database: ':memory:',
    simulate: true,
    simulateDelayMs: SIMULATE_DELAY_MS,
    logLevel: 'error',
  });
  const demo = new DemoRunner(running.url, interrupted);
  try {
    await runDemo(demo, running);
  } catch (error) {
    if (!interrupted.aborted) throw error;
    process.exitCode = EXIT.interrupted;
  } finally {
    await demo.killCommand();
    await running.stop();
  }
}
