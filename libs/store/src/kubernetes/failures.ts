// Turns what the network and the API server say into errors that name the cause and the fix.
import { ApiError, messageOf, type Reason } from '#api/errors';
import { GROUP, groupOf, type Kind } from '#api/kind';
import { isRecord } from '#api/object';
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

export function networkFailure(server: string, error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const tls = /CERT|TLS|SSL|SIGNATURE|EPROTO/.test((error as NodeJS.ErrnoException).code ?? '');
  const message = tls
    ? `TLS with the API server at ${server} failed: ${messageOf(error)}; ` +
      "check the kubeconfig's server, certificate-authority and tls-server-name"
    : `cannot reach the API server at ${server}: ${messageOf(error)}; check that it is running and the address is right`;
  return new ApiError('Unavailable', message);
}

function notInstalled(kind: Kind): ApiError {
  const group = groupOf(kind);
  const fix =
    group === GROUP
      ? 'install it with: unmoor crds | kubectl apply -f -'
      : 'install KubeFleet, or point unmoor at the hub cluster of a fleet';
  return new ApiError('NotInstalled', `the API server has no CRD ${kind.plural}.${group} (${kind.apiVersion}); ${fix}`);
}

/** `body` is a Status where the API server itself answered, and anything at all where a proxy did. */
export function refusal(server: string, code: number, body: unknown, kind?: Kind): ApiError {
  const status = isRecord(body) && body.kind === 'Status' ? body : {};
  const said = typeof status.message === 'string' ? clip(status.message, MAX_MESSAGE_LENGTH) : `HTTP ${code}`;
  if (code === 404) {
    // Only an answer that names the object proves that it is absent. That a whole kind is, discovery must confirm.
    if (isRecord(status.details) && status.details.name) return new ApiError('NotFound', said);
    return kind ? notInstalled(kind) : new ApiError('NotInstalled', `the API server at ${server} has no such API`);
  }
  if (code === 401) {
    return new ApiError('Unauthorized', `the API server at ${server} refused our credentials; renew or replace them`);
  }
  if (code === 403) {
    const fix = / cannot \w+ (resource|path) /.test(said) ? '; grant it with an RBAC role and binding' : '';
    return new ApiError('Forbidden', said + fix);
  }
  if (status.reason === 'AlreadyExists') return new ApiError('AlreadyExists', said);
  // After etcd is restored from a backup, a version we hold may lie in its future.
  if (said.includes('Too large resource version')) return new ApiError('Expired', said);
  if (/request is too large|larger than max/.test(said)) return new ApiError('TooLarge', said);
  const reason = REASONS[code];
  if (reason) return new ApiError(reason, said);
  const trouble = code === 429 ? 'is overloaded' : 'failed';
  return new ApiError('Unavailable', `the API server at ${server} ${trouble}: ${said}; try again later`);
}
