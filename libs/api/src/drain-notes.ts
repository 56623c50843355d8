import { GROUP } from './kind.js';
import { labelOf, type Manifest } from './object.js';

/** What a rolling upgrade notes on its drain, for the run that comes after it. */
export const NOTES = {
  /** Present once a run has been given a command for the drain, whether or not that run is still attached. */
  expected: `${GROUP}/command-expected`,
  /** The clusters whose command has started and not been seen to end, with commas between. */
  running: `${GROUP}/command-running`,
  /** The clusters whose command has succeeded, as CLUSTER@GENERATION with commas between. */
  succeeded: `${GROUP}/command-succeeded`,
  /** The cluster whose failed command paused the drain. Whoever pauses or resumes it by hand removes this. */
  failed: `${GROUP}/command-failed`,
  /** Who is running the commands now. */
  runner: `${GROUP}/command-runner`,
} as const;

export function noteOn({ metadata }: Manifest, note: keyof typeof NOTES): string | undefined {
  return labelOf(metadata.annotations, NOTES[note]);
}

export function clustersRunningCommand(drain: Manifest): string[] {
  return noteOn(drain, 'running')?.split(',') ?? [];
}

/** Each reads CLUSTER@GENERATION: the member as it was when its command ended. */
export function commandSuccesses(drain: Manifest): string[] {
  return noteOn(drain, 'succeeded')?.split(',') ?? [];
}

export function commandSuccessFor(drain: Manifest, cluster: string): string | undefined {
  return commandSuccesses(drain).find((entry) => entry.startsWith(`${cluster}@`));
}

/** What the names of a drain and of its retries start with. */
export function retryStemOf(name: string): string {
  return name
    .replace(/-retry-[0-9a-f]{8}$/, '')
    .slice(0, 230)
    .replace(/[.-]+$/, '');
}
