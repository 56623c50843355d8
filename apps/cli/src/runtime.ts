import { realRuntime } from '#controllers/runtime';

const ignore = (): void => undefined;

/** A client command speaks to its user, and keeps no log. */
export const RUNTIME = realRuntime({ debug: ignore, info: ignore, warn: ignore, error: ignore });
