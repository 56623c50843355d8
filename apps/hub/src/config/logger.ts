import type { LoggerService } from '@nestjs/common';
import { destination, pino, stdTimeFunctions } from 'pino';
import { ApiError, messageOf } from '#api/errors';
import type { Log } from '#runtime/runtime';
import type { HubOptions } from './hub-options.js';

/** Writes one JSON object a line to stderr. */
export function openLog(level: HubOptions['logLevel']): Log {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino(
    { level, base: null, timestamp: stdTimeFunctions.isoTime, formatters },
    destination({ dest: 2, sync: true }),
  );
}

export function nestLogger(log: Log): LoggerService {
  return {
    // Nest lists every route as it starts, which is noise at our info level.
    log: (message: unknown) => log.debug({}, messageOf(message)),
    warn: (message: unknown) => log.warn({}, messageOf(message)),
    // Nest logs a failure to start and also throws it. The CLI prints an ApiError, so it need not appear twice.
    error: (message: unknown) => log[message instanceof ApiError ? 'debug' : 'error']({}, messageOf(message)),
  };
}
