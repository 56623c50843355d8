// The decorators for the fields of a query DTO. Each validator's message completes the words "must be".
import { applyDecorators } from '@nestjs/common';
import { ApiPropertyOptional, type ApiPropertyOptions } from '@nestjs/swagger';
import { Transform } from 'class-transformer';
import { IsBoolean, IsIn, IsNotEmpty, IsOptional, Max } from 'class-validator';

export function QueryParam(options: ApiPropertyOptions, ...validators: PropertyDecorator[]): PropertyDecorator {
  return applyDecorators(ApiPropertyOptional({ type: String, ...options }), IsOptional(), ...validators);
}

/** Converts the text before it is validated. */
export function Parse(parse: (text: string) => unknown): PropertyDecorator {
  return Transform(({ value }) => parse(value as string));
}

export function TextParam(description: string): PropertyDecorator {
  return QueryParam({ description }, IsNotEmpty({ message: 'given a value' }));
}

export function EnumParam(description: string, values: readonly string[]): PropertyDecorator {
  return QueryParam({ description, enum: [...values] }, IsIn(values, { message: `one of ${values.join(', ')}` }));
}

export function BooleanParam(description: string): PropertyDecorator {
  const parse = Parse((text) => (/^(true|false)$/.test(text) ? text === 'true' : text));
  return QueryParam({ description, type: Boolean }, parse, IsBoolean({ message: 'true or false' }));
}

export function LimitParam(byDefault: number, maximum: number): PropertyDecorator {
  return QueryParam(
    { description: `The most to return. Default ${byDefault}.`, type: 'integer', minimum: 1, maximum },
    Parse((text) => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : text)),
    Max(maximum, { message: `from 1 to ${maximum}` }),
  );
}

export const NextParam = (): PropertyDecorator => TextParam('The `next` of the page before.');
