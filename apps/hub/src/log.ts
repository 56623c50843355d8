import type { LoggerService } from '@nestjs/common';
import { destination, pino, stdTimeFunctions } from 'pino';
import { messageOf } from '#api/errors';
import type { Log } from '#controllers/runtime';
import type { HubOptions } from './options.js';

/** One JSON object a line, on stderr. */
export function openLog(level: HubOptions['logLevel']): Log {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino(
    { level, base: null, timestamp: stdTimeFunctions.isoTime, formatters },
    destination({ dest: 2, sync: true }),
  );
}

/** Nest lists every route as it starts, which is noise at our info level. */
export function nestLogger(log: Log): LoggerService {
  return {
    log: (message: unknown) => log.debug({}, messageOf(message)),
    warn: (message: unknown) => log.warn({}, messageOf(message)),
    error: (message: unknown) => log.error({}, messageOf(message)),
  };
}
