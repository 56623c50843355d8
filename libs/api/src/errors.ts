export const HTTP_STATUS = {
  Unauthorized: 401,
  Forbidden: 403,
  NotFound: 404,
  NotAllowed: 405,
  Conflict: 409,
  AlreadyExists: 409,
  Expired: 410,
  TooLarge: 413,
  Invalid: 422,
  TooManyRequests: 429,
  Internal: 500,
  NotInstalled: 503,
  Unavailable: 503,
} as const;

/** Why a request failed, in the API server's words where it has one. */
export type Reason = keyof typeof HTTP_STATUS;

/** A failure whose message is meant for the user. */
export class ApiError extends Error {
  constructor(
    readonly reason: Reason,
    message: string,
  ) {
    super(message);
  }
}

export function failedWith(error: unknown, ...reasons: Reason[]): error is ApiError {
  return error instanceof ApiError && reasons.includes(error.reason);
}

/** Someone else wrote the object first, so reading it again is all that a retry needs. */
export function isWriteConflict(error: unknown): boolean {
  return failedWith(error, 'Conflict', 'AlreadyExists', 'NotFound');
}

/**
 * RBAC, validation or an admission webhook turned the write down, so it had no effect and a retry will not help soon.
 * The API server answers 500 for a webhook that it cannot call, as it cannot KubeFleet's while the hub agent is down.
 */
export function wasRefused(error: unknown): error is ApiError {
  if (failedWith(error, 'Unavailable')) return error.message.includes('failed calling webhook');
  return failedWith(error, 'Forbidden', 'Invalid');
}

/** Resolves to undefined if the request fails for one of the reasons. */
export async function ignoreErrors<T>(request: Promise<T>, ...reasons: Reason[]): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (failedWith(error, ...reasons)) return undefined;
    throw error;
  }
}

export function ignoreNotFound<T>(request: Promise<T>): Promise<T | undefined> {
  return ignoreErrors(request, 'NotFound');
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return typeof error === 'object' && error !== null && 'message' in error ? String(error.message) : String(error);
}
