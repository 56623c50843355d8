import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import { ApiError } from '#api/errors';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';

const SLICE_MS = 4;
/** While evictions are being decided, the thread is left free for this long between slices. */
const REST_MS = 16;

/**
 * Shares the controller's thread between long requests. All of them together get one short slice in each turn of the
 * event loop, in rotation, so a reconciler waits no longer for forty of them than for one.
 */
@Injectable()
export class TimeSlices {
  private readonly waiting: (() => void)[] = [];
  private endsAtMs = 0;

  constructor(private readonly reconcilers: ReconcilersService) {}

  /** Long work calls this between its steps. It throws once the client has left, which ends the work. */
  async checkpoint(response: Response): Promise<void> {
    if (performance.now() >= this.endsAtMs) {
      await new Promise<void>((resume) => {
        if (this.waiting.push(resume) === 1) this.scheduleSlice();
      });
    }
    if (response.closed) throw new ApiError('Unavailable', 'the client has left');
  }

  private scheduleSlice(): void {
    const restMs = this.endsAtMs + REST_MS - performance.now();
    if (restMs > 0 && this.reconcilers.manager.queueDepth > 0) setTimeout(() => this.startSlice(), restMs);
    else setImmediate(() => this.startSlice());
  }

  private startSlice(): void {
    this.endsAtMs = performance.now() + SLICE_MS;
    this.waiting.shift()?.();
    if (this.waiting.length > 0) this.scheduleSlice();
  }
}
