// Whether a binding is in a state that KubeFleet's own agents were recorded writing.
import { loadRecording, recordingNames } from './recordings.js';

/** These are True on every delivered copy, and tell our readers nothing. */
const PRELIMINARY = ['RolloutStarted', 'Overridden', 'WorkSynchronized'];

/** Its state and the conditions that count at its generation, with their reasons. */
export function stateOf({ metadata: { generation = 1 }, spec, status }: any): string {
  const conditions = (status?.conditions ?? [])
    .filter(({ observedGeneration }) => observedGeneration === generation)
    .filter(({ type, status }) => status !== 'True' || !PRELIMINARY.includes(type))
    .map(({ type, status, reason }) => `${type}=${status}/${reason}`);
  return [spec.state, ...conditions].join(' ');
}

let recorded: Set<string> | undefined;

export function isRecorded(binding: any): boolean {
  recorded ??= new Set(
    recordingNames()
      .flatMap((name) => loadRecording(name).events)
      .filter(({ object }) => object.kind.endsWith('ResourceBinding'))
      .map(({ object }) => stateOf(object)),
  );
  return recorded.has(stateOf(binding));
}
