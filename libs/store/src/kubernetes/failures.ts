// Turns what the network and the API server say into errors that name the cause and the fix.
import { ApiError, messageOf, type Reason } from '#api/errors';
import type { Kind } from '#api/kind';
import { groupOf, isRecord } from '#api/object';
import { clip } from '#api/words';

const MAX_MESSAGE_LENGTH = 2000;

const REASONS: Readonly<Record<number, Reason>> = {
  400: 'Invalid',
  405: 'NotAllowed',
  409: 'Conflict',
  410: 'Expired',
  413: 'TooLarge',
  415: 'Invalid',
  422: 'Invalid',
};

export function networkError(server: string, error: unknown, proxy?: string): ApiError {
  if (error instanceof ApiError) return error;
  const tls = /CERT|TLS|SSL|SIGNATURE|EPROTO/.test((error as NodeJS.ErrnoException).code ?? '');
  const [route, check] = proxy
    ? [` through the proxy ${proxy}`, "that proxy, which comes from the kubeconfig's proxy-url or from HTTPS_PROXY"]
    : ['', 'that it is running and the address is right'];
  const message = tls
    ? `TLS with the API server at ${server} failed: ${messageOf(error)}; ` +
      "check the kubeconfig's server, certificate-authority and tls-server-name"
    : `cannot reach the API server at ${server}${route}: ${messageOf(error)}; check ${check}`;
  return new ApiError('Unavailable', message);
}

function notInstalled(kind: Kind): ApiError {
  const missing = `the API server has no CRD ${kind.plural}.${groupOf(kind)} (${kind.apiVersion})`;
  return new ApiError('NotInstalled', kind.installHint ? `${missing}; ${kind.installHint}` : missing);
}

/** `body` is a Status where the API server itself answered, and anything at all where a proxy did. */
export function statusError(server: string, code: number, body: unknown, kind?: Kind): ApiError {
  const status = isRecord(body) && body.kind === 'Status' ? body : {};
  const message = typeof status.message === 'string' ? clip(status.message, MAX_MESSAGE_LENGTH) : `HTTP ${code}`;
  if (code === 404) {
    // Only a 404 that names the object proves it absent. The client confirms a missing kind through discovery.
    if (isRecord(status.details) && status.details.name) return new ApiError('NotFound', message);
    return kind ? notInstalled(kind) : new ApiError('NotInstalled', `the API server at ${server} has no such API`);
  }
  if (code === 401) {
    return new ApiError('Unauthorized', `the API server at ${server} refused our credentials; renew or replace them`);
  }
  if (code === 403) {
    const fix = / cannot \w+ (resource|path) /.test(message) ? '; grant it with an RBAC role and binding' : '';
    return new ApiError('Forbidden', message + fix);
  }
  if (status.reason === 'AlreadyExists') return new ApiError('AlreadyExists', message);
  // After etcd is restored from a backup, a version we hold may lie in its future.
  if (message.includes('Too large resource version')) return new ApiError('Expired', message);
  if (/request is too large|larger than max/.test(message)) return new ApiError('TooLarge', message);
  const reason = REASONS[code];
  if (reason) return new ApiError(reason, message);
  const state = code === 429 ? 'is overloaded' : 'failed';
  return new ApiError('Unavailable', `the API server at ${server} ${state}: ${message}; try again later`);
}
