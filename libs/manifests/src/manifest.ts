import type { Definition } from '#api/definitions';
import { ApiError } from '#api/errors';
import { GROUP, SECRET, typeOf, type Kind } from '#api/kind';
import { Metadata } from '#api/kinds/metadata';
import { groupOf, isRecord, type Manifest } from '#api/object';
import { descriptionOf, type Shape } from '#api/schema/shape';
import { unknownFieldError, validationErrorsOf } from '#api/schema/validate';
import { nearest } from '#api/suggest';
import { clip } from '#api/words';
import { identify } from './catalog.js';
import { withoutNulls } from './nulls.js';

type Fields = Record<string, unknown>;

/** Each error starts with the path of its field. */
type Checked = { kind: Kind; object: Manifest } | { errors: string[] };

const TOP_LEVEL = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];

/** Validates one object and gives it the form that stores take. */
export function checkManifest(value: unknown): Checked {
  if (!isRecord(value)) return { errors: ['expected an object with apiVersion, kind and metadata'] };
  const definition = identify(value);
  if (typeof definition === 'string') {
    const typos = Object.keys(value).filter((key) => !TOP_LEVEL.includes(key) && nearest(key, TOP_LEVEL));
    return { errors: [...typos.map((key) => unknownFieldError(clip(key, 80), key, TOP_LEVEL)), definition] };
  }

  const { kind } = definition;
  const errors: string[] = [];
  const { assessment, ...written } = value;
  const fields = withoutNulls(kind, { ...written, metadata: withoutServerFields(written.metadata) }, errors);
  if (errors.length > 0) return { errors };

  const { apiVersion, kind: name, metadata, ...body } = fields;
  const bodyErrors = kind === SECRET ? secretErrors(definition, body) : bodyErrorsOf(definition, body);
  const all = [...errorsUnder('metadata', Metadata, metadata), ...namespaceErrors(kind, metadata), ...bodyErrors];
  if (all.length > 0) return { errors: all };

  const { status, ...rest } = body;
  const object = { ...typeOf(kind), metadata, ...(kind !== SECRET && { spec: {} }), ...rest } as Manifest;
  return { kind, object: definition.status && !isEmpty(status) ? { ...object, status } : object };
}

/** Like `checkManifest`, but requires one kind and throws the errors. */
export function validated(kind: Kind, object: Manifest): Manifest {
  const checked = checkManifest(object);
  if ('errors' in checked) throw new ApiError('Invalid', checked.errors.join('\n'));
  if (checked.kind !== kind) throw new ApiError('Invalid', `kind must be ${kind.kind} here, not ${checked.kind.kind}`);
  return checked.object;
}

function withoutServerFields(metadata: unknown): unknown {
  if (!isRecord(metadata)) return metadata;
  const { managedFields, selfLink, deletionGracePeriodSeconds, namespace, ...kept } = metadata;
  return namespace === '' ? kept : { ...kept, namespace };
}

function isEmpty(status: unknown): boolean {
  return status === undefined || (isRecord(status) && Object.keys(status).length === 0);
}

function bodyErrorsOf(definition: Definition, { spec, status, ...unknown }: Fields): string[] {
  const known = [...descriptionOf(definition.spec).fields.keys()];
  const unknownErrors = Object.keys(unknown).map((key) =>
    known.includes(key) ? `${key} belongs under spec; indent it` : unknownFieldError(clip(key, 80), key, TOP_LEVEL),
  );
  if (unknownErrors.length > 0) return unknownErrors;
  const isOurs = groupOf(definition.kind) === GROUP;
  return [
    ...errorsUnder('spec', definition.spec, spec ?? (isOurs ? undefined : {})),
    ...(definition.status && !isEmpty(status) ? errorsUnder('status', definition.status, status) : []),
  ];
}

/** Cuts the value out of each message, since a Secret's values must never be shown. */
function secretErrors({ spec }: Definition, body: Fields): string[] {
  return validationErrorsOf(spec, body).map((error) => error.replace(/, not .*/s, ''));
}

function errorsUnder(name: string, shape: Shape, value: unknown): string[] {
  if (!isRecord(value)) return [`${name} ${value === undefined ? 'is required' : 'must be an object'}`];
  return validationErrorsOf(shape, value, name);
}

function namespaceErrors({ kind, namespaced = false }: Kind, metadata: unknown): string[] {
  if (!isRecord(metadata) || namespaced === (metadata.namespace !== undefined)) return [];
  if (namespaced) return [`metadata.namespace is required: ${kind} is a namespaced kind`];
  const other = kind === 'DisruptionBudget' ? ', or use kind NamespacedDisruptionBudget' : '';
  return [`metadata.namespace is set, but ${kind} is cluster-scoped; remove it${other}`];
}
