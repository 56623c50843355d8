import { realRuntime } from '#runtime/runtime';

const ignore = (): void => undefined;

/** The real clock and timers, with logging off: a client command prints to its user instead. */
export const RUNTIME = realRuntime({ debug: ignore, info: ignore, warn: ignore, error: ignore });
