import { Injectable, ValidationPipe, type CanActivate, type ExecutionContext, type Type } from '@nestjs/common';
import { getMetadataStorage } from 'class-validator';
import type { Request } from 'express';
import { ApiError } from '#api/errors';
import { didYouMean } from '#api/suggest';
import { clip } from '#api/words';

function invalid(name: string, fault: string): ApiError {
  return new ApiError('Invalid', `the parameter "${clip(name, 80)}" ${fault}`);
}

export const queryValidationPipe = new ValidationPipe({
  transform: true,
  exceptionFactory: ([error]) => {
    const [expected = 'valid'] = Object.values(error?.constraints ?? {});
    return invalid(error?.property ?? '', `must be ${expected}, not "${clip(String(error?.value), 80)}"`);
  },
});

/**
 * Refuses a parameter that is repeated, or that the handler's DTO lacks: a misspelt filter must not widen the answer,
 * and a misspelt dry run must not act. The pipe's `forbidNonWhitelisted` would miss the routes that have no DTO.
 */
@Injectable()
export class QueryNamesGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { originalUrl } = context.switchToHttp().getRequest<Request>();
    const given = [...new URL(originalUrl, 'http://localhost').searchParams.keys()];
    const known = given.length > 0 ? parameterNamesOf(context) : [];
    for (const [index, name] of given.entries()) {
      if (given.indexOf(name) < index) throw invalid(name, 'is given twice');
      if (known.includes(name)) continue;
      throw invalid(name, `is unknown${didYouMean(name, known) || `; this route takes ${known.join(', ') || 'none'}`}`);
    }
    return true;
  }
}

function parameterNamesOf(context: ExecutionContext): string[] {
  const controller = context.getClass().prototype as object;
  const types = Reflect.getMetadata('design:paramtypes', controller, context.getHandler().name) as Type[];
  const rules = types.flatMap((type) => getMetadataStorage().getTargetValidationMetadatas(type, '', true, false));
  return [...new Set(rules.map(({ propertyName }) => propertyName))];
}
