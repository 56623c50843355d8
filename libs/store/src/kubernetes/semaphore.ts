import { ApiError } from '#api/errors';

/**
 * Lets a fixed number of tasks run at once, first come first served.
 * An agent's `maxSockets` has no bound on its queue, and would count watches.
 */
export class Semaphore {
  private readonly waiting: (() => void)[] = [];

  constructor(
    private free: number,
    private readonly maxWaiting: number,
  ) {}

  async run<R>(task: () => Promise<R>): Promise<R> {
    if (this.free > 0) this.free--;
    else if (this.waiting.length < this.maxWaiting) await new Promise<void>((go) => this.waiting.push(go));
    else throw new ApiError('Unavailable', 'too many requests are waiting for the API server');
    try {
      return await task();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.free++;
    }
  }
}
