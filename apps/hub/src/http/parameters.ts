// Each query parameter is described once, for reading it and for the OpenAPI document.
import { ApiError } from '#api/errors';
import type { JsonSchema } from '#api/schema/shape';
import { didYouMean } from '#api/suggest';
import { clip } from '#api/words';

export interface Parameter<T = unknown> {
  description: string;
  schema: JsonSchema;
  /** Completes "must be …". */
  expected: string;
  read: (text: string) => T | undefined;
}

export type Parameters = Record<string, Parameter>;
export type Values<P extends Parameters> = { [Name in keyof P]?: P[Name] extends Parameter<infer T> ? T : never };

export function parsed<T>(description: string, expected: string, read: Parameter<T>['read']): Parameter<T> {
  return { description, schema: { type: 'string' }, expected, read };
}

export function text(description: string): Parameter<string> {
  return parsed(description, 'given a value', (value) => value || undefined);
}

export function choice<T extends string>(description: string, choices: readonly T[]): Parameter<T> {
  const read = (value: string): T | undefined => choices.find((known) => known === value);
  return {
    description,
    schema: { type: 'string', enum: [...choices] },
    expected: `one of ${choices.join(', ')}`,
    read,
  };
}

export function flag(description: string): Parameter<boolean> {
  const read = (value: string): boolean | undefined => (/^(true|false)$/.test(value) ? value === 'true' : undefined);
  return { description, schema: { type: 'boolean' }, expected: 'true or false', read };
}

export function count(description: string, maximum: number): Parameter<number> {
  const read = (value: string): number | undefined =>
    /^[1-9]\d*$/.test(value) && Number(value) <= maximum ? Number(value) : undefined;
  return { description, schema: { type: 'integer', minimum: 1, maximum }, expected: `from 1 to ${maximum}`, read };
}

export const NEXT = text('The `next` of the page before.');

/** A misspelt filter must not widen the answer, nor a misspelt dry run act, so an unknown parameter is an error. */
export function readQuery<P extends Parameters>(query: URLSearchParams, parameters: P): Values<P> {
  const values: Record<string, unknown> = {};
  for (const [name, value] of query) {
    const refuse = (fault: string): ApiError => new ApiError('Invalid', `the parameter "${clip(name, 80)}" ${fault}`);
    const parameter = Object.hasOwn(parameters, name) ? parameters[name] : undefined;
    const names = Object.keys(parameters);
    if (!parameter)
      throw refuse(`is unknown${didYouMean(name, names) || `; this route takes ${names.join(', ') || 'none'}`}`);
    if (name in values) throw refuse('is given twice');
    values[name] = parameter.read(value);
    if (values[name] === undefined) throw refuse(`must be ${parameter.expected}, not "${clip(value, 80)}"`);
  }
  return values as Values<P>;
}
