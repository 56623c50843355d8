import { Controller, Get, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import type { UnmoorService } from '#services/unmoor-service';
import { Service } from '../auth/auth.guard.js';
import { Endpoint, text } from '../http/openapi.js';
import { Limited } from '../limits/user-limits.interceptor.js';
import { EventsQueryDto } from './events.dto.js';
import { EventsService } from './events.service.js';

@ApiTags('fleet')
@Controller('api/v1/events')
export class EventsController {
  constructor(private readonly events: EventsService) {}

  @Get()
  @Endpoint('Changes as server-sent events: a Bookmark for each kind, then Put and Gone', {
    returns: text('text/event-stream'),
  })
  @Limited('streams')
  watch(@Service() service: UnmoorService, @Query() query: EventsQueryDto, @Res() response: Response): Promise<void> {
    return this.events.stream(service, query, response);
  }
}
