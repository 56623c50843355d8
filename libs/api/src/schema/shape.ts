/** The part of OpenAPI v3 that our CRDs use. */
export interface JsonSchema {
  type?: 'object' | 'array' | 'string' | 'integer' | 'boolean';
  description?: string;
  format?: string;
  enum?: string[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  maxItems?: number;
  maxProperties?: number;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
  'x-kubernetes-int-or-string'?: boolean;
  'x-kubernetes-validations'?: { rule: string; message: string }[];
}

/** A class whose decorated fields describe a plain object. */
export type Shape<T extends object = object> = new () => T;

export interface Field {
  readonly schema: JsonSchema;
  readonly required: boolean;
  /** The shape of the value, or of each item where the schema is an array. */
  readonly shape?: Shape;
}

/** A constraint across fields. It is stated twice: as CEL for the API server, and as a function for unmoor. */
export interface CelCheck<T> {
  readonly cel: string;
  readonly message: string;
  readonly holds: (value: T) => boolean;
}

/** What CEL cannot express is a function that returns an error. It runs only on input that passes through unmoor. */
export type CrossFieldCheck<T = never> = CelCheck<T> | ((value: T) => string | undefined);

interface Description {
  readonly fields: Map<string, Field>;
  readonly checks: CrossFieldCheck[];
  /** True for a schema that is not ours, where unknown fields are kept. */
  open: boolean;
}

const descriptions = new WeakMap<object, Description>();

/** What the decorators have said of a class, starting from what they said of its parent. */
export function descriptionOf(shape: object): Description {
  let description = descriptions.get(shape);
  if (!description) {
    const parent = descriptions.get(Object.getPrototypeOf(shape) as object);
    description = { fields: new Map(parent?.fields), checks: [...(parent?.checks ?? [])], open: parent?.open ?? false };
    descriptions.set(shape, description);
  }
  return description;
}

export function schemaOf(shape: Shape): JsonSchema {
  const { fields, checks } = descriptionOf(shape);
  const required = [...fields].filter(([, field]) => field.required).map(([name]) => name);
  const validations = checks.flatMap((check) => ('cel' in check ? { rule: check.cel, message: check.message } : []));
  return {
    type: 'object',
    properties: Object.fromEntries([...fields].map(([name, field]) => [name, fieldSchema(field)])),
    ...(required.length > 0 && { required }),
    ...(validations.length > 0 && { 'x-kubernetes-validations': validations }),
  };
}

function fieldSchema({ schema, shape }: Field): JsonSchema {
  if (!shape) return schema;
  return schema.type === 'array' ? { ...schema, items: schemaOf(shape) } : { ...schema, ...schemaOf(shape) };
}
