import { applyDecorators, HttpCode, type INestApplication } from '@nestjs/common';
import { ApiOperation, ApiResponse, DocumentBuilder, SwaggerModule, type OpenAPIObject } from '@nestjs/swagger';
import { objectSchema } from '#api/crds';
import type { Definition } from '#api/definitions';
import { HTTP_STATUS } from '#api/errors';
import { SECRET, type Kind } from '#api/kind';
import { Metadata } from '#api/kinds/metadata';
import { schemaOf } from '#api/schema/shape';
import { CATALOG } from '#manifests/catalog';
import { VERSION } from '../config/version.js';

/** The schema of a body, by media type. */
type Content = Record<string, { schema: object }>;

export const STRING = { type: 'string' };
export const OBJECT = { type: 'object' };

const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
export const json = (schema: object): Content => ({ 'application/json': { schema } });
export const text = (mediaType: string): Content => ({ [mediaType]: { schema: STRING } });
export const arrayOf = (items: object): object => ({ type: 'array', items });
export const objectOf = (properties: object): object => ({ type: 'object', properties });

export function itemsOf(item: object, more: object = {}): Content {
  return json({ ...objectOf({ items: arrayOf(item), ...more }), required: ['items'] });
}

export function schemaOfKinds(kinds: readonly Kind[]): object {
  const [first, ...others] = kinds.map(({ kind }) => ref(kind));
  return first && others.length === 0 ? first : { anyOf: [first, ...others] };
}

const PROBLEM_SCHEMA = {
  required: ['type', 'title', 'status', 'detail', 'reason'],
  ...objectOf({
    type: STRING,
    title: STRING,
    status: { type: 'integer' },
    detail: { ...STRING, description: 'The cause and the fix. Several faults are a line each.' },
    reason: { ...STRING, enum: Object.keys(HTTP_STATUS) },
  }),
};

/** Sets a route's status code, and describes the route for OpenAPI and docs/reference/rest.md. */
export function Endpoint(
  summary: string,
  { accepts, returns, status = 200 }: { accepts?: Content; returns?: Content; status?: number },
): MethodDecorator {
  return applyDecorators(
    HttpCode(status),
    ApiOperation({ summary, requestBody: accepts && { required: true, content: accepts } }),
    ApiResponse({ status, description: 'Done.', content: returns }),
  );
}

export function createOpenApiDocument(app: INestApplication): OpenAPIObject {
  const config = new DocumentBuilder()
    .setOpenAPIVersion('3.0.3')
    .setTitle('unmoor')
    .setVersion(VERSION)
    .setDescription('Evictions under disruption budgets, for a fleet.')
    .addSecurity('token', { type: 'http', scheme: 'bearer' })
    .addSecurityRequirements({})
    .addSecurityRequirements('token')
    .addGlobalResponse({ description: 'Why not.', content: { 'application/problem+json': { schema: ref('Problem') } } })
    .build();
  const kinds = CATALOG.filter(({ kind }) => kind !== SECRET).map(
    (each) => [each.kind.kind, componentOf(each)] as const,
  );
  const schemas = { ...Object.fromEntries(kinds), Metadata: schemaOf(Metadata), Problem: PROBLEM_SCHEMA };
  // The resources' controllers share their class names, so Swagger's operation IDs would not be unique.
  const options = { autoTagControllers: false, operationIdFactory: () => undefined as never };
  return SwaggerModule.createDocument(app, { ...config, components: { ...config.components, schemas } }, options);
}

/** The CRD's schema, plus the fields that a CRD leaves to the API server. */
function componentOf(definition: Definition): object {
  const schema = objectSchema(definition);
  const { kind, apiVersion, alsoServedAs = [] } = definition.kind;
  const header = {
    apiVersion: { ...STRING, enum: [apiVersion, ...alsoServedAs] },
    kind: { ...STRING, enum: [kind] },
    metadata: ref('Metadata'),
  };
  return { ...schema, properties: { ...schema.properties, ...header } };
}
