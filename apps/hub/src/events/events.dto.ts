import { Matches } from 'class-validator';
import type { Kind } from '#api/kind';
import { kindsNamed, kindsOf } from '#services/resource-registry';
import { Parse, QueryParam } from '../http/query.decorators.js';

export class EventsQueryDto {
  @QueryParam({ description: 'Kinds or routes, with commas between. Default: all that the caller may watch.' })
  @Parse((words) => [...new Set(words.split(',').flatMap((word) => kindsOf({ kinds: kindsNamed(word) })))])
  kind?: Kind[];

  @QueryParam({ description: "Go on from a list's `version`, with one kind. Default: now." })
  @Matches(/^\d{1,20}$/, { message: 'a version' })
  version?: string;
}
