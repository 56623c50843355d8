import { Catch, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { Response } from 'express';
import { failedWith, messageOf } from '#api/errors';
import { elapsedMs } from '#runtime/runtime';
import { ConfigService } from '../config/config.service.js';
import { problemOf } from '../http/problem.filter.js';

/** Anyone who can reach the port can cause a refusal, so refusals must not be able to fill the log. */
const WARN_EVERY_MS = 60_000;

export function sendJson(response: Response, status: number, body: object, { close }: { close: boolean }): void {
  const headers = { 'content-type': 'application/json', ...(close && { connection: 'close' }) };
  response.writeHead(status, headers).end(JSON.stringify(body));
}

/** Answers a failed call with a Kubernetes Status. It never logs the path, which is the member's credential. */
@Catch()
export class StatusFilter implements ExceptionFilter {
  private warnedAtMs = -Infinity;

  constructor(private readonly config: ConfigService) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const [log, nowMs] = [this.config.runtime.log, this.config.runtime.now()];
    const warns = failedWith(error, 'Unauthorized', 'Forbidden') && elapsedMs(this.warnedAtMs, nowMs) >= WARN_EVERY_MS;
    if (warns) this.warnedAtMs = nowMs;
    log[warns ? 'warn' : 'debug'](
      { from: response.socket?.remoteAddress },
      `webhook call refused: ${messageOf(error)}`,
    );
    const { status: code, detail: message } = problemOf(error, log);
    sendJson(response, code, { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, message }, { close: true });
  }
}
