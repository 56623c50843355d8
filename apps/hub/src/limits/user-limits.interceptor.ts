import { Injectable, SetMetadata, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { from, lastValueFrom, type Observable } from 'rxjs';
import type { AuthRequest } from '../auth/auth.guard.js';
import { UserLimits, type Limit } from './user-limits.js';

const LIMIT = Symbol('limit');

/** Counts a route's requests against one of each user's limits. */
export const Limited = (limit: Limit): MethodDecorator => SetMetadata(LIMIT, limit);

@Injectable()
export class UserLimitsInterceptor implements NestInterceptor {
  constructor(
    private readonly reflector: Reflector,
    private readonly limits: UserLimits,
  ) {}

  intercept(context: ExecutionContext, next: CallHandler): Observable<unknown> {
    const limit = this.reflector.get<Limit | undefined>(LIMIT, context.getHandler());
    if (!limit) return next.handle();
    const http = context.switchToHttp();
    const { user } = http.getRequest<AuthRequest>().service;
    return from(this.limits.run(limit, user, http.getResponse(), () => lastValueFrom<unknown>(next.handle())));
  }
}
