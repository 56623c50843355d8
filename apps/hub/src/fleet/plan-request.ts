import { DRAIN } from '#api/kind';
import type { DrainSpec } from '#api/kinds/drain';
import { resourceOf } from '#services/resource-registry';
import { parseObject } from '../resources/object-parser.js';

export function drainSpecIn(body: Uint8Array): DrainSpec {
  return parseObject(body, resourceOf(DRAIN), {}).object.spec as DrainSpec;
}
