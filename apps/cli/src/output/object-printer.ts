import { query, type JsonValue } from 'jsonpath-rfc9535';
import type { Column } from '#api/definitions';
import type { Kind } from '#api/kind';
import { keyOf, type ObjectRef, type Stored } from '#api/object';
import { toYaml } from '#api/yaml';
import { ageOf } from './age.js';
import { note, print, printJson, printRaw, sanitize } from './print.js';
import { statusCell } from './status-style.js';
import { Table, type Cell } from './table.js';

export type Format = 'json' | 'yaml' | 'wide' | 'name';
export type Printer = (objects: Stored[], gone?: boolean) => void;

/** Returns kind/name or kind/namespace/name, which `get` and `delete` accept as arguments. */
export function resourceName(kind: string, ref: ObjectRef): string {
  return sanitize(`${kind.toLowerCase()}/${keyOf(ref)}`);
}

export function printData(format: 'json' | 'yaml', value: unknown): void {
  if (format === 'json') printJson(value);
  else void printRaw(toYaml(value));
}

function cellOf({ jsonPath, type }: Column, object: Stored): Cell {
  const values = query(object as unknown as JsonValue, `$${jsonPath}`);
  const text = values.map((value) => (typeof value === 'object' ? JSON.stringify(value) : String(value))).join(',');
  if (text === '') return undefined;
  return type === 'date' ? ageOf(text) : statusCell(text);
}

const DOCUMENTS: Record<Exclude<Format, 'wide'>, (object: Stored) => void> = {
  name: (object) => print(resourceName(object.kind, object.metadata)),
  json: printJson,
  yaml: (object) => void printRaw(`---\n${toYaml(object)}`),
};

/** Returns a printer that can be called repeatedly. In JSON and YAML, each object is a document of its own. */
export async function printerOf(kind: Kind, format: Format | undefined): Promise<Printer> {
  if (format !== undefined && format !== 'wide') {
    return (objects, gone) => {
      for (const object of objects) {
        DOCUMENTS[format](object);
        // These formats cannot mark an object as deleted, so that is said on stderr.
        if (gone) note(`${resourceName(object.kind, object.metadata)} deleted`);
      }
    };
  }

  const { definitionOf } = await import('#manifests/catalog');
  const columns = (definitionOf(kind).columns ?? []).filter(({ priority }) => !priority || format === 'wide');
  const table = new Table(['Name', ...columns.map(({ name }) => name)]);
  const rowOf = (object: Stored, gone = false): Cell[] => [
    keyOf(object.metadata),
    ...(gone ? ['(deleted)'] : columns.map((column) => cellOf(column, object))),
  ];
  return (objects, gone) => table.add(objects.map((object) => rowOf(object, gone)));
}
