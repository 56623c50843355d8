import { Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import { HistoryController } from './history.controller.js';
import { RetentionService } from './retention.service.js';

@Module({ imports: [ScheduleModule.forRoot()], controllers: [HistoryController], providers: [RetentionService] })
export class HistoryModule {}
