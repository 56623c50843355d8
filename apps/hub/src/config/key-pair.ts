import { createSecureContext, type Server } from 'node:tls';
import type { INestApplication } from '@nestjs/common';
import { ApiError, messageOf } from '#api/errors';
import { FileReloader } from './file-reloader.js';
import { readFlagFile } from './flag-file.js';

/** Either the paths of the files, or the PEM text in them. */
export interface KeyPair {
  cert?: string;
  key?: string;
  /** The authority of the clients' certificates. */
  ca?: string;
}

type FlagPrefix = '--tls' | '--webhook';

export async function readKeyPair(prefix: FlagPrefix, files: KeyPair): Promise<KeyPair> {
  const read = async (flag: string, path: string | undefined): Promise<string | undefined> => {
    const text = path && (await readFlagFile(flag, path)).toString();
    // Node treats empty text as not given, and would then serve no certificate, or trust the system's roots.
    if (text === '') throw new ApiError('Invalid', `the file of ${flag} is empty`);
    return text;
  };
  const pair = {
    cert: await read(`${prefix}-cert`, files.cert),
    key: await read(`${prefix}-key`, files.key),
    ca: await read(`${prefix}-client-ca`, files.ca),
  };
  try {
    createSecureContext(pair);
    return pair;
  } catch (error) {
    const rule = `${prefix}-cert and ${prefix}-key must be a PEM certificate and its key`;
    throw new ApiError('Invalid', `${rule}: ${messageOf(error)}`);
  }
}

/** Serves a renewed certificate without a restart. */
export function reloadKeyPair(app: INestApplication, prefix: FlagPrefix, files: KeyPair): void {
  const read = (): Promise<KeyPair> => readKeyPair(prefix, files);
  const use = (pair: KeyPair): void => (app.getHttpServer() as Server).setSecureContext(pair);
  void app.get(FileReloader).follow('certificate', files.cert, read, use);
}
