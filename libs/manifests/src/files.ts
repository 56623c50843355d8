import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { ApiError, messageOf } from '#api/errors';
import { compareText } from '#api/words';
import { MAX_INPUT_BYTES, MIB } from './limits.js';
import type { Input } from './read.js';

const MANIFEST = /\.(ya?ml|json)$/i;

/** The bytes behind each `-f`: a file, the manifests of a directory, or `-` for stdin. */
export async function readInputs(paths: readonly string[], { recursive = false } = {}): Promise<Input[]> {
  const inputs: Input[] = [];
  let room = MAX_INPUT_BYTES;
  for (const path of paths) {
    try {
      for (const file of path === '-' ? [path] : await filesAt(path, recursive)) {
        const input = await readOne(file, room);
        room -= input.bytes.length;
        inputs.push(input);
      }
    } catch (error) {
      if (error instanceof ApiError) throw error;
      throw new ApiError('Invalid', `cannot read ${path}: ${messageOf(error)}`);
    }
  }
  return inputs;
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const files = await manifestsIn(path, recursive);
  if (files.length > 0) return files;
  const hint = recursive ? '' : '; add --recursive to look in its subdirectories';
  throw new ApiError('Invalid', `${path} has no .yaml, .yml or .json files${hint}`);
}

async function manifestsIn(directory: string, recursive: boolean): Promise<string[]> {
  const entries = await readdir(directory, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
    const path = join(directory, entry.name);
    if (entry.name.startsWith('.')) continue;
    if (entry.isDirectory()) files.push(recursive ? await manifestsIn(path, true) : []);
    else if (MANIFEST.test(entry.name)) files.push([path]);
  }
  return files.flat();
}

async function readOne(path: string, room: number): Promise<Input> {
  const name = path === '-' ? 'stdin' : path;
  const tooLarge = new ApiError('TooLarge', `${name}: one input may be ${MAX_INPUT_BYTES / MIB} MiB in all; split it`);
  if (path !== '-' && (await stat(path)).size > room) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (path === '-' ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > room) throw tooLarge;
    chunks.push(chunk);
  }
  return { name, bytes: Buffer.concat(chunks) };
}
