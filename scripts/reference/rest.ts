import { NestFactory } from '@nestjs/core';
import type { JsonSchema } from '#api/schema/shape';
import { ConfigModule } from '#hub/config/config.module';
import type { ConfigService } from '#hub/config/config.service';
import { createOpenApiDocument } from '#hub/http/openapi';
import { HubModule } from '#hub/hub.module';
import { code, page, prose, table } from './markdown.js';

interface Parameter {
  name: string;
  in: string;
  description: string;
  schema: JsonSchema;
}

interface Operation {
  tags: string[];
  summary: string;
  parameters: Parameter[];
  /** Set only on a public route. */
  security?: [];
}

type Route = Operation & { method: string; path: string };

/** In preview mode Nest creates no provider, so no store is opened and no configuration is read. */
async function readRoutes(): Promise<Route[]> {
  const module = { module: HubModule, imports: [ConfigModule.forRoot({} as ConfigService)] };
  const { paths } = createOpenApiDocument(await NestFactory.create(module, { preview: true, logger: false }));
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations as Record<string, Operation>).map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path: path.replace('{name}', 'NAME'),
      parameters: operation.parameters.filter((parameter) => parameter.in === 'query'),
    })),
  );
}

function meaningOf({ description, schema }: Parameter): string {
  const values = schema.enum?.map(code).join(', ') ?? (schema.maximum && `1 to ${schema.maximum}`);
  return prose(description) + (values ? ` (${values})` : '');
}

function sectionOf(tag: string, all: readonly Route[]): string[] {
  const routes = all.filter(({ tags }) => tags.includes(tag));
  const rowOf = ({ method, path, summary, parameters, security }: Route): string[] => [
    code(`${method} ${path}`),
    prose(summary) + (security ? '. Needs no token' : ''),
    parameters.map(({ name }) => code(name)).join(', '),
  ];
  const uses = routes.flatMap(({ path, parameters }) =>
    parameters.map((parameter) => ({ path, name: parameter.name, meaning: meaningOf(parameter) })),
  );
  const lines = uses.map(({ path, name, meaning }) => {
    const varies = uses.some((other) => other.name === name && other.meaning !== meaning);
    return `- ${code(name)}${varies ? ` of ${code(path)}` : ''}: ${meaning}`;
  });
  return [`## ${tag}`, table(['Route', 'Does', 'Parameters'], routes.map(rowOf)), [...new Set(lines)].join('\n')];
}

export async function restPage(): Promise<string> {
  const routes = await readRoutes();
  return page(
    'REST reference',
    '[REST](../rest.md) explains bodies, lists, streams and errors, and the [API reference](api.md) the objects.',
    ...[...new Set(routes.flatMap(({ tags }) => tags))].flatMap((tag) => sectionOf(tag, routes)),
  );
}
