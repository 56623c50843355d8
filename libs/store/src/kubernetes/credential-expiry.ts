import { X509Certificate } from 'node:crypto';
import { isRecord } from '#api/object';

/** When the token or the client certificate runs out, if it says so. Nothing is verified: this is only for warnings. */
export function expiryOf(token: string | undefined, certificate: string | Buffer | undefined): number | undefined {
  try {
    if (certificate) return Date.parse(new X509Certificate(certificate).validTo);
    const claims: unknown = JSON.parse(Buffer.from(token?.split('.')[1] ?? '', 'base64url').toString());
    return isRecord(claims) && typeof claims.exp === 'number' ? claims.exp * 1000 : undefined;
  } catch {
    // A token need not be a JWT.
    return undefined;
  }
}
