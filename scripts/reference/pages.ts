import { apiPage } from './api.js';
import { cliPage } from './cli.js';
import { restPage } from './rest.js';

export const REFERENCE = new URL('../../docs/reference/', import.meta.url);

/** By file name. */
export async function pages(): Promise<Record<string, string>> {
  return { 'api.md': apiPage(), 'cli.md': await cliPage(), 'rest.md': await restPage() };
}
