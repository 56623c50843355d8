import { ValidateBy } from 'class-validator';
import { MAX_HISTORY_PAGE_SIZE } from '#api/history';
import { SINCE_FORMS, sinceTime } from '#services/duration';
import { EnumParam, LimitParam, NextParam, Parse, QueryParam, TextParam } from '../http/query.decorators.js';

const isTime = (text: string): boolean => sinceTime(text, 0) !== undefined;

export class HistoryQueryDto {
  @TextParam('Only this placement, as name or namespace/name.')
  placement?: string;

  @TextParam('Only this cluster.')
  cluster?: string;

  @TextParam('Only what happened to objects of this kind. A route such as budgets covers its namespaced twin.')
  kind?: string;

  @TextParam('Only what happened to objects of this name.')
  name?: string;

  @QueryParam({ description: `Nothing older than ${SINCE_FORMS}.` })
  @Parse((text) => sinceTime(text, Date.now()) ?? text)
  @ValidateBy({ name: 'isTime', validator: { validate: isTime } }, { message: SINCE_FORMS })
  since?: string;

  @EnumParam('Default json. A CSV file holds every match, unless there is a limit.', ['json', 'csv'])
  format?: string;

  @LimitParam(100, MAX_HISTORY_PAGE_SIZE)
  limit?: number;

  @NextParam()
  next?: string;
}
