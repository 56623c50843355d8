import type { Document } from '#api/operations';
import { readInputs } from '#manifests/files';
import { readDocuments } from '#manifests/read';
import type { FileFlags } from './arguments.js';

export async function readManifests({ filename = [], recursive }: FileFlags): Promise<Document[]> {
  return readDocuments(await readInputs(filename, { recursive }));
}
