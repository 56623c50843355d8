// Runs the TypeScript file named by its first argument, with no build. Node loads this file again as its own loader.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';

export function resolve(specifier, context, next) {
  const source = specifier.replace(/\.js$/, '.ts');
  const isSource = specifier.startsWith('.') && existsSync(new URL(source, context.parentURL));
  return next(isSource ? source : specifier, context);
}

export async function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context);
  const { transform } = await import('@swc/core');
  const { code } = await transform(await readFile(new URL(url), 'utf8'), {
    jsc: {
      target: 'es2023',
      parser: { syntax: 'typescript', decorators: true },
      transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
    },
  });
  return { format: 'module', source: code, shortCircuit: true };
}

if (isMainThread) {
  register(import.meta.url);
  await import(pathToFileURL(process.argv.splice(2, 1)[0]).href);
}
