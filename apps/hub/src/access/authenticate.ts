import { ApiError } from '#api/errors';
import type { Caller } from '#controllers/desk/caller';

/** Who holds the token, or `undefined` if nobody does. */
export type Authenticator = (token: string) => Promise<Caller | undefined>;

const ANONYMOUS: Caller = { name: 'anonymous', verified: false };

export async function callerOf(header: string | undefined, authenticator: Authenticator | undefined): Promise<Caller> {
  if (!authenticator) return ANONYMOUS;
  const token = /^Bearer +(\S+)$/i.exec(header ?? '')?.[1];
  const caller = token === undefined ? undefined : await authenticator(token);
  if (caller) return caller;
  const cause = token === undefined ? 'this hub needs a token' : 'this hub does not accept that token';
  throw new ApiError('Unauthorized', `${cause}; give one by --token, UNMOOR_TOKEN or "Authorization: Bearer TOKEN"`);
}
