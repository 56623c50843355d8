import { validateSync, type ValidationError } from 'class-validator';
import { isRecord } from '../object.js';
import { nearest } from '../suggest.js';
import { clip } from '../words.js';
import { descriptionOf, type Shape } from './shape.js';

interface Findings {
  readonly faults: string[];
  /** Cross-field rules wait until every field is known to have its type. */
  readonly rules: (() => string | undefined)[];
}

/** Everything wrong with a value, each fault naming its field. Nulls must already be dropped. */
export function faultsOf(shape: Shape, value: Record<string, unknown>, path = ''): string[] {
  const findings: Findings = { faults: [], rules: [] };
  const instance = instantiate(shape, value, path, findings);
  const errors = validateSync(instance, { stopAtFirstError: true, forbidUnknownValues: false });
  const faults = [...findings.faults, ...errors.flatMap((error) => flatten(error, path))];
  return faults.length > 0 ? faults : findings.rules.flatMap((rule) => rule() ?? []);
}

// class-transformer would do this, but it trips over map keys such as "constructor".
function instantiate(shape: Shape, value: Record<string, unknown>, path: string, findings: Findings): object {
  const { fields, rules, open } = descriptionOf(shape);
  const instance = new shape() as Record<string, unknown>;
  for (const [name, item] of Object.entries(value)) {
    const field = fields.get(name);
    const at = join(path, clip(name, 80));
    if (field) {
      instance[name] = field.shape ? instantiateAny(field.shape, item, at, findings) : item;
      continue;
    }
    const meant = nearest(name, fields.keys());
    if (meant) findings.faults.push(`${at} is not a field; did you mean "${meant}"?`);
    else if (!open) findings.faults.push(`${at} is not a field; the fields here are ${[...fields.keys()].join(', ')}`);
  }
  for (const { holds, message } of rules) {
    findings.rules.push(() => {
      if (holds(value as never)) return undefined;
      return `${path && `${path}: `}${typeof message === 'string' ? message : message(value as never)}`;
    });
  }
  return instance;
}

function instantiateAny(shape: Shape, value: unknown, path: string, findings: Findings): unknown {
  if (Array.isArray(value)) return value.map((item, i) => instantiateAny(shape, item, `${path}[${i}]`, findings));
  return isRecord(value) ? instantiate(shape, value, path, findings) : value;
}

function flatten({ property, constraints, children = [] }: ValidationError, parent: string): string[] {
  const path = /^\d+$/.test(property) ? `${parent}[${property}]` : join(parent, property);
  const [message] = Object.values(constraints ?? {});
  return message === undefined ? children.flatMap((child) => flatten(child, path)) : [`${path} ${message}`];
}

function join(path: string, name: string): string {
  return path ? `${path}.${name}` : name;
}
