import { ApiError, type Reason } from '#api/errors';

export type TaskResult<Output> = { output: Output } | { reason: Reason; message: string };

/** An error loses its class and its reason on the way out of a thread, so an ApiError travels as a value. */
export function resultOf<Output>(task: () => Output): TaskResult<Output> {
  try {
    return { output: task() };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return { reason: error.reason, message: error.message };
  }
}
