/** Runs one task at a time. Users take turns, so one user's many tasks delay another's by one task at most. */
export class FairQueue {
  /** By user, in the order of their turns. */
  private readonly waiting = new Map<string, Set<() => void>>();
  private isBusy = false;

  /** A task that is aborted while it waits leaves the queue at once. */
  async run<Result>(user: string, signal: AbortSignal, task: () => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    if (this.isBusy) await this.turnOf(user, signal);
    this.isBusy = true;
    try {
      return await task();
    } finally {
      this.passTurn(user);
    }
  }

  private turnOf(user: string, signal: AbortSignal): Promise<void> {
    const own = this.waiting.get(user) ?? new Set();
    this.waiting.set(user, own);
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        signal.removeEventListener('abort', leave);
        own.delete(leave);
        if (own.size === 0) this.waiting.delete(user);
        if (signal.aborted) reject(signal.reason as Error);
        else resolve();
      };
      own.add(leave);
      signal.addEventListener('abort', leave);
    });
  }

  private passTurn(from: string): void {
    const own = this.waiting.get(from);
    if (own && this.waiting.delete(from)) this.waiting.set(from, own);
    const [[next] = []] = this.waiting.values();
    if (next) next();
    else this.isBusy = false;
  }
}
