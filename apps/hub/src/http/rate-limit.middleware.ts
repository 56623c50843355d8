import { HttpException } from '@nestjs/common';
import type { RequestHandler } from 'express';
import { rateLimit } from 'express-rate-limit';
import { ASSET_PATHS } from '../dashboard/assets.js';

const UNLIMITED_PATHS = ['/healthz', '/readyz', ...ASSET_PATHS];

export function rateLimiter(limit: number): RequestHandler {
  const slowDown = `one address may send ${limit} requests a minute; slow down, or raise --requests-per-minute`;
  return rateLimit({
    windowMs: 60_000,
    limit,
    validate: false,
    skip: ({ path }) => UNLIMITED_PATHS.includes(path),
    handler: (_request, _response, next) => next(new HttpException(slowDown, 429)),
  });
}
