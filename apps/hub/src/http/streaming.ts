import { setImmediate } from 'node:timers/promises';
import type { Response } from 'express';
import type { Log } from '#runtime/runtime';
import { MIB } from '#manifests/limits';
import { problemOf } from './problem.filter.js';

/** An event stream ends after this long, so that its reader's token and rights are checked again. */
export const LIFETIME_MS = 10 * 60_000;
const HEARTBEAT_MS = 15_000;
/** A reader is disconnected if it falls this far behind, or takes nothing for this long. */
const MAX_UNSENT_BYTES = 8 * MIB;
const MAX_STALL_MS = 30_000;

/** Resolves when the reader has caught up, has left, or has been disconnected for stalling. */
function drained(response: Response): Promise<void> {
  return new Promise((resolve) => {
    const stalled = setTimeout(() => response.destroy(), MAX_STALL_MS);
    const resume = (): void => {
      clearTimeout(stalled);
      response.off('drain', resume).off('close', resume);
      resolve();
    };
    response.on('drain', resume).on('close', resume);
  });
}

/** Writes at the reader's pace. A failure before the first chunk can still be answered with an error status. */
export async function sendChunks(
  response: Response,
  chunks: AsyncIterable<string> | Iterable<string | Uint8Array>,
): Promise<void> {
  for await (const chunk of chunks) {
    if (response.destroyed) return;
    if (chunk !== '' && !response.write(chunk)) await drained(response);
  }
  response.end();
}

/** Server-sent events. Nest's `@Sse()` is not used, since a route must see how far its reader has fallen behind. */
export class EventStream {
  constructor(private readonly response: Response) {
    response.set({ 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' }).flushHeaders();
    const heartbeat = setInterval(() => this.write(': heartbeat\n\n'), HEARTBEAT_MS).unref();
    response.once('close', () => clearInterval(heartbeat));
  }

  /** JSON has no line breaks, so no text in the data can start an event of its own. */
  send(data: object, event?: string): void {
    this.write(`${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`);
  }

  /** Resolves once the reader can take more and the event loop has run other work. */
  async sendAndWait(data: object): Promise<void> {
    this.send(data);
    const { response } = this;
    await (response.writableNeedDrain ? drained(response) : setImmediate());
  }

  /** Ends the stream when the work ends. The status has been sent already, so a failure becomes the last event. */
  async endAfter(work: Promise<unknown>, log: Log): Promise<void> {
    await work.catch((error: unknown) => this.send(problemOf(error, log), 'problem'));
    this.response.end();
  }

  private write(text: string): void {
    const { response } = this;
    if (response.writableLength > MAX_UNSENT_BYTES) response.destroy();
    if (!response.destroyed && !response.writableEnded) response.write(text);
  }
}
