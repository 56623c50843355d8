import { HttpException } from '@nestjs/common';
import { raw, type Request, type Response } from 'express';
import { ApiError } from '#api/errors';
import { isRecord } from '#api/object';
import { MIB } from '#manifests/limits';

/** A web page can send none of these to another origin without a CORS preflight. */
const TYPES = ['application/json', 'application/yaml', 'application/x-yaml', 'text/yaml'];

/** Check the user's rights before calling this: parsing a large body blocks the whole process. */
export function readBody(request: Request, limitBytes: number): Promise<Buffer> {
  const tooLarge = new ApiError('TooLarge', `this request's body may be ${limitBytes / MIB} MiB; split it`);
  return new Promise((resolve, reject) => {
    if (request.is(TYPES) === null)
      throw new ApiError('Invalid', 'the request has no body; send an object as JSON or YAML');
    if (!request.is(TYPES)) throw new HttpException('send Content-Type: application/json or application/yaml', 415);
    if (Number(request.headers['content-length']) > limitBytes) throw tooLarge;
    raw({ type: TYPES, limit: limitBytes })(request, request.res as Response, (error?: unknown) => {
      if (error) reject(isRecord(error) && error.status === 413 ? tooLarge : (error as Error));
      // There is no body if the client left while its rights were being checked.
      else resolve((request.body as Buffer | undefined) ?? Buffer.alloc(0));
    });
  });
}
