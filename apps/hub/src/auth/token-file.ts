import { createHash, timingSafeEqual } from 'node:crypto';
import { ApiError } from '#api/errors';
import type { Authenticator } from '#services/user';
import { decode } from '#manifests/syntax';
import { readFlagFile } from '../config/flag-file.js';

const MIN_TOKEN_LENGTH = 16;
/** The API server's own token files have more columns, which mean nothing here. */
const ENTRY = /^([!-+\--~]+)\s*,\s*([^,]{1,512})(,.*)?$/;

function digestOf(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

/** Reads lines of `TOKEN,USER`. An error never quotes a line, since that would reveal a token. */
export async function tokenFileAuthenticator(path: string): Promise<Authenticator> {
  const users: { digest: Buffer; name: string }[] = [];
  const lines = decode(await readFlagFile('--token-file', path)).split(/\r\n?|\n/);
  for (const [index, line] of lines.map((text) => text.trim()).entries()) {
    if (line === '' || line.startsWith('#')) continue;
    const refuse = (fault: string): ApiError => new ApiError('Invalid', `${path}, line ${index + 1}: ${fault}`);
    const [, token, name] = ENTRY.exec(line) ?? [];
    if (token === undefined || name === undefined) throw refuse('write TOKEN,USER');
    if (token.length < MIN_TOKEN_LENGTH) {
      throw refuse(`a token needs ${MIN_TOKEN_LENGTH} characters or more; make one with: openssl rand -hex 32`);
    }
    const digest = digestOf(token);
    if (users.some((user) => user.digest.equals(digest)))
      throw refuse('an earlier line has the same token; change one');
    users.push({ digest, name: name.trim() });
  }
  if (users.length === 0) throw new ApiError('Invalid', `${path} has no tokens; add a line TOKEN,USER`);

  return (token) => {
    const offered = digestOf(token);
    const [user] = users.filter(({ digest }) => timingSafeEqual(digest, offered));
    return Promise.resolve(user && { name: user.name, verified: true });
  };
}
