import { readInputs } from '#store/input/files';
import { readDocuments } from '#store/input/read';
import type { Document } from '#store/port';

export async function documentsAt(paths: readonly string[], recursive = false): Promise<Document[]> {
  return readDocuments(await readInputs(paths, { recursive }));
}
