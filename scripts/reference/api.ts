import { DEFINITIONS, type Definition } from '#api/definitions';
import { API_VERSION } from '#api/kind';
import { Condition } from '#api/kinds/condition';
import { LabelSelector } from '#api/kinds/label-selector';
import { MAX_INT, PROSE } from '#api/schema/formats';
import { descriptionOf, type JsonSchema, type Shape } from '#api/schema/shape';
import { code, page, prose, table } from './markdown.js';

/** Described once, at the end. */
const SHARED: readonly Shape[] = [LabelSelector, Condition];

const linkTo = (name: string): string => `[${name}](#${name.toLowerCase()})`;

function rangeOf(least: number | undefined, most: number | undefined): string {
  if (most === undefined || most >= MAX_INT) return least ? `, at least ${least}` : '';
  return least ? `, ${least} to ${most}` : `, up to ${most}`;
}

function typeOf(schema: JsonSchema, shape?: Shape): string {
  const { type = '', items, format } = schema;
  if (type === 'array') return `list of ${typeOf(items ?? {}, shape)}${rangeOf(schema.minItems, schema.maxItems)}`;
  if (shape) return SHARED.includes(shape) ? linkTo(shape.name) : 'object';
  if (schema['x-kubernetes-int-or-string']) return 'integer or percentage';
  if (schema.enum) return schema.enum.length > 8 ? '[code](../runbook.md)' : schema.enum.map(code).join(', ');
  if (format === 'date-time') return 'time';
  if (type === 'object') return 'map';
  const length = !schema.maxLength || schema.maxLength >= PROSE.maxLength ? '' : ` (${schema.maxLength})`;
  return type + length + rangeOf(schema.minimum, schema.maximum);
}

function* walk(shape: Shape, path: string): Generator<{ row: string[] } | { rule: string }> {
  const { fields, checks } = descriptionOf(shape);
  for (const check of checks) {
    if ('cel' in check) yield { rule: `- ${path && `${code(path)}: `}${prose(check.message)}` };
  }
  for (const [name, { schema, required, shape: inner }] of fields) {
    const full = path ? `${path}.${name}` : name;
    const type = typeOf(schema, inner) + (required ? '; required' : '');
    yield { row: [code(full), type, prose(schema.description ?? '')] };
    if (inner && !SHARED.includes(inner)) yield* walk(inner, schema.type === 'array' ? `${full}[]` : full);
  }
}

function fieldsOf(shape: Shape, path: string): string[] {
  const found = [...walk(shape, path)];
  const rows = found.flatMap((each) => ('row' in each ? [each.row] : []));
  const rules = found.flatMap((each) => ('rule' in each ? each.rule : []));
  return [table(['Field', 'Type', 'Meaning'], rows), rules.join('\n')];
}

function sectionOf({ kind, description, spec, status }: Definition): string[] {
  const names = [kind.plural, ...(kind.shortNames ?? [])].map(code).join(', ');
  const fixed = kind.immutableSpec ? 'The spec' : kind.immutableFields?.map(code).join(', ');
  const scope = kind.namespaced ? 'Namespaced' : 'Cluster-scoped';
  return [
    `## ${kind.kind}`,
    `${prose(description)} ${scope}: ${names}.${fixed ? ` ${fixed} cannot be changed.` : ''}`,
    ...fieldsOf(spec, 'spec'),
    ...(status ? fieldsOf(status, 'status') : []),
  ];
}

export function apiPage(): string {
  return page(
    'API reference',
    `Every kind is in ${code(API_VERSION)}, and \`kubectl get unmoor\` lists them all. A number after \`string\` is its greatest length. The lines under a table are what is said of an object that breaks a rule across fields.`,
    DEFINITIONS.map(({ kind }) => linkTo(kind.kind)).join(' · '),
    ...DEFINITIONS.flatMap(sectionOf),
    ...SHARED.flatMap((shape) => [`## ${shape.name}`, ...fieldsOf(shape, '')]),
  );
}
