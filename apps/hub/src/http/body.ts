import { HttpException } from '@nestjs/common';
import { raw, type Request, type Response } from 'express';
import { ApiError } from '#api/errors';
import { isRecord } from '#api/object';
import { MIB } from '#store/input/limits';

/** A web page can send none of these to another origin without asking first. */
const TYPES = ['application/json', 'application/yaml', 'application/x-yaml', 'text/yaml'];

export function readBody(request: Request, response: Response, limitBytes: number): Promise<Buffer> {
  const tooLarge = new ApiError('TooLarge', `this request's body may be ${limitBytes / MIB} MiB; split it`);
  if (request.is(TYPES) === null)
    throw new ApiError('Invalid', 'the request has no body; send an object as JSON or YAML');
  if (!request.is(TYPES)) throw new HttpException('send Content-Type: application/json or application/yaml', 415);
  if (Number(request.headers['content-length']) > limitBytes) throw tooLarge;
  return new Promise((resolve, reject) => {
    raw({ type: TYPES, limit: limitBytes })(request, response, (error?: unknown) => {
      if (!error) resolve(request.body as Buffer);
      else reject(isRecord(error) && error.status === 413 ? tooLarge : (error as Error));
    });
  });
}
