import { setMaxListeners } from 'node:events';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Response } from 'express';

/** Tells long-running work that the application has begun to shut down. */
@Injectable()
export class ShutdownService implements OnModuleDestroy {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  constructor() {
    setMaxListeners(0, this.signal);
  }

  onModuleDestroy(): void {
    this.controller.abort();
  }

  /** Aborts at shutdown, or when the response closes because it is complete or the client has left. */
  signalFor(response: Response): AbortSignal {
    if (this.signal.aborted || response.closed) return AbortSignal.abort();
    const request = new AbortController();
    this.signal.addEventListener('abort', () => request.abort(), { signal: request.signal });
    response.once('close', () => request.abort());
    return request.signal;
  }
}
