import { readFile } from 'node:fs/promises';
import { ApiError, messageOf } from '#api/errors';

export async function readFlagFile(flag: string, path: string): Promise<Buffer> {
  try {
    return await readFile(path);
  } catch (error) {
    throw new ApiError('Invalid', `cannot read ${flag}: ${messageOf(error)}`);
  }
}
