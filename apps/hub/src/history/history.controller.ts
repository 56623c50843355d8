import { Controller, Get, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import type { HistoryQuery } from '#api/history';
import { historyAsCsv } from '#services/history-csv';
import { historyPages } from '#services/history-pages';
import type { UnmoorService } from '#services/unmoor-service';
import { Service } from '../auth/auth.guard.js';
import { Endpoint, itemsOf, OBJECT, STRING, text } from '../http/openapi.js';
import { sendChunks } from '../http/streaming.js';
import { Limited } from '../limits/user-limits.interceptor.js';
import { HistoryQueryDto } from './history.dto.js';

@ApiTags('fleet')
@Controller('api/v1/history')
export class HistoryController {
  @Get()
  @Endpoint('Decisions and budget edits, newest first', {
    returns: { ...itemsOf(OBJECT, { next: STRING }), ...text('text/csv') },
  })
  @Limited('lists')
  history(
    @Service() service: UnmoorService,
    @Query() query: HistoryQueryDto,
    @Res() response: Response,
  ): Promise<void> {
    return sendHistory(service, query, response);
  }
}

async function sendHistory(
  service: UnmoorService,
  { format, ...query }: HistoryQueryDto,
  response: Response,
): Promise<void> {
  const isCsv = (format ?? response.req.accepts('json', 'csv')) === 'csv';
  if (isCsv) await sendChunks(response.attachment('history.csv'), csvPages(service, query));
  else response.json(await service.history(query));
}

async function* csvPages(service: UnmoorService, query: HistoryQuery): AsyncGenerator<string> {
  for await (const { items, isFirst } of historyPages(service, query)) yield historyAsCsv(items, { header: isFirst });
}
