import { Inject, Injectable } from '@nestjs/common';
import { Cron, CronExpression } from '@nestjs/schedule';
import { messageOf } from '#api/errors';
import { HUB_PARTS, type HubParts } from './parts.js';

@Injectable()
export class Retention {
  constructor(@Inject(HUB_PARTS) private readonly parts: HubParts) {}

  @Cron(CronExpression.EVERY_10_MINUTES, { waitForCompletion: true })
  async prune(): Promise<void> {
    const { history, runtime, options } = this.parts;
    if (options.historyRetentionMs === 0) return;
    try {
      const deleted = await history.prune(runtime.now() - options.historyRetentionMs);
      if (deleted > 0) runtime.log.info({ deleted }, 'deleted history past its retention');
    } catch (error) {
      runtime.log.warn({ trouble: messageOf(error) }, 'could not delete old history');
    }
  }
}
