import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, extname, join } from 'node:path';
import type { Response } from 'express';
import { ApiError } from '#api/errors';
import { sendChunks } from '../http/streaming.js';

const BUILT = join(dirname(createRequire(import.meta.url).resolve('#package')), 'dist/apps/dashboard');

/** The page can load nothing from elsewhere, and no string can become markup or script in it. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

export const ASSET_PATHS = ['/', '/dashboard/main.js', '/dashboard/main.css', '/dashboard/icon.svg'];

export async function sendAsset(response: Response): Promise<void> {
  const file = basename(response.req.path).toLowerCase() || 'index.html';
  const content = await readFile(join(BUILT, file)).catch(() => {
    throw new ApiError('NotFound', 'the dashboard has not been built; run `npm run build`');
  });
  await sendChunks(response.type(extname(file)).set('Content-Security-Policy', POLICY), [content]);
}
