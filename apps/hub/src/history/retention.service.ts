import { Injectable } from '@nestjs/common';
import { Cron, CronExpression } from '@nestjs/schedule';
import { messageOf } from '#api/errors';
import { ConfigService } from '../config/config.service.js';
import { StoreService } from '../store/store.service.js';

@Injectable()
export class RetentionService {
  constructor(
    private readonly config: ConfigService,
    private readonly storage: StoreService,
  ) {}

  @Cron(CronExpression.EVERY_10_MINUTES, { waitForCompletion: true })
  async prune(): Promise<void> {
    const { runtime, options } = this.config;
    if (options.historyRetentionMs === 0) return;
    try {
      const deleted = await this.storage.history.prune(runtime.now() - options.historyRetentionMs);
      if (deleted > 0) runtime.log.info({ deleted }, 'deleted history past its retention');
    } catch (error) {
      runtime.log.warn({ trouble: messageOf(error) }, 'could not delete old history');
    }
  }
}
