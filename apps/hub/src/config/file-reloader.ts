import { Injectable } from '@nestjs/common';
import { messageOf } from '#api/errors';
import { sleep } from '#runtime/runtime';
import { ConfigService } from './config.service.js';
import { ShutdownService } from './shutdown.service.js';

const RELOAD_MS = 5000;

@Injectable()
export class FileReloader {
  constructor(
    private readonly config: ConfigService,
    private readonly shutdown: ShutdownService,
  ) {}

  /** Polls until shutdown. While `read` throws, as it does for a half-written file, the last good value stays in use. */
  async follow<T>(
    what: string,
    file: string | undefined,
    read: () => Promise<T>,
    use: (value: T) => void,
  ): Promise<void> {
    const { runtime } = this.config;
    let [inUse, lastError] = ['', ''];
    while (!this.shutdown.signal.aborted) {
      try {
        const value = await read();
        const content = JSON.stringify(value);
        if (content !== inUse) {
          use(value);
          if (inUse) runtime.log.info({ file }, `using a new ${what}`);
        }
        [inUse, lastError] = [content, ''];
      } catch (error) {
        if (messageOf(error) !== lastError) runtime.log.warn({ file }, `keeping the old ${what}: ${messageOf(error)}`);
        lastError = messageOf(error);
      }
      await sleep(runtime, RELOAD_MS, this.shutdown.signal);
    }
  }
}
