import { validateSync, type ValidationError } from 'class-validator';
import { isRecord } from '../object.js';
import { didYouMean, nearest } from '../suggest.js';
import { clip } from '../words.js';
import { descriptionOf, type Shape } from './shape.js';

interface Pass {
  readonly unknownFields: string[];
  /** Cross-field checks run last, and only if every field has the right type. */
  readonly checks: (() => string | undefined)[];
}

/** Everything that is wrong with a value. Each error starts with its field's path. Nulls must already be dropped. */
export function validationErrorsOf(shape: Shape, value: Record<string, unknown>, path = ''): string[] {
  const pass: Pass = { unknownFields: [], checks: [] };
  const instance = instantiate(shape, value, path, pass);
  const invalid = validateSync(instance, { stopAtFirstError: true, forbidUnknownValues: false });
  const errors = [...pass.unknownFields, ...invalid.flatMap((error) => flatten(error, path))];
  return errors.length > 0 ? errors : pass.checks.flatMap((check) => check() ?? []);
}

/** `at` is the path of a field called `name` that is not among the `known` ones. */
export function unknownFieldError(at: string, name: string, known: readonly string[]): string {
  return `${at} is not a field${didYouMean(name, known) || `; the fields here are ${known.join(', ')}`}`;
}

// class-transformer would do this, but it trips over map keys such as "constructor".
function instantiate(shape: Shape, value: Record<string, unknown>, path: string, pass: Pass): object {
  const { fields, checks, open } = descriptionOf(shape);
  const instance = new shape() as Record<string, unknown>;
  for (const [name, item] of Object.entries(value)) {
    const field = fields.get(name);
    const at = join(path, clip(name, 80));
    if (field) instance[name] = field.shape ? instantiateAny(field.shape, item, at, pass) : item;
    else if (!open || nearest(name, fields.keys()))
      pass.unknownFields.push(unknownFieldError(at, name, [...fields.keys()]));
  }
  for (const check of checks) {
    pass.checks.push(() => {
      const error = 'cel' in check ? !check.holds(value as never) && check.message : check(value as never);
      return error ? `${path && `${path}: `}${error}` : undefined;
    });
  }
  return instance;
}

function instantiateAny(shape: Shape, value: unknown, path: string, pass: Pass): unknown {
  if (Array.isArray(value)) return value.map((item, i) => instantiateAny(shape, item, `${path}[${i}]`, pass));
  return isRecord(value) ? instantiate(shape, value, path, pass) : value;
}

function flatten({ property, constraints, children = [] }: ValidationError, parent: string): string[] {
  const path = /^\d+$/.test(property) ? `${parent}[${property}]` : join(parent, property);
  const [message] = Object.values(constraints ?? {});
  return message === undefined ? children.flatMap((child) => flatten(child, path)) : [`${path} ${message}`];
}

function join(path: string, name: string): string {
  return path ? `${path}.${name}` : name;
}
