import type { IncomingMessage } from 'node:http';
import { ApiError } from '#api/errors';
import { isRecord } from '#api/object';
import { matcherOf, NAME, NAMESPACE } from '#api/schema/formats';
import { clip } from '#api/words';
import type { PodDecision } from '#pods/decision/admit';
import type { PodRequest } from '#pods/pod-guard';

const MAX_BODY_BYTES = 2 ** 20;
const [isName, isNamespace] = [matcherOf(NAME), matcherOf(NAMESPACE)];
const fieldsOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

export interface Review {
  readonly uid: string;
  readonly eviction: Omit<PodRequest, 'cluster' | 'timeoutMs'>;
}

/** Unlike Express's parser, this refuses a body that is too large without waiting for the rest of it. */
async function readJson(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_BODY_BYTES) throw new ApiError('TooLarge', 'a review may be up to 1 MiB');
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new ApiError('Invalid', 'the review is not JSON');
  }
}

/** A policy/v1 and a policy/v1beta1 Eviction have the same fields. */
export async function readReview(request: IncomingMessage): Promise<Review> {
  const body = await readJson(request);
  const { uid, name, namespace, resource, subResource, dryRun, object, userInfo } = fieldsOf(fieldsOf(body).request);
  if (typeof uid !== 'string' || fieldsOf(resource).resource !== 'pods' || subResource !== 'eviction')
    throw new ApiError('Invalid', 'send an AdmissionReview of pods/eviction; see: unmoor webhook-config');
  if (!isName(name) || !isNamespace(namespace))
    throw new ApiError('Invalid', "the review needs the pod's name and namespace");
  // `kubectl drain --dry-run=server` marks the dry run only in the Eviction's deleteOptions.
  const stages = fieldsOf(fieldsOf(object).deleteOptions).dryRun;
  const { username } = fieldsOf(userInfo);
  return {
    uid,
    eviction: {
      name: name as string,
      namespace: namespace as string,
      dryRun: dryRun === true || (Array.isArray(stages) && stages.length > 0),
      requestedBy: typeof username === 'string' ? clip(username, 512) : undefined,
    },
  };
}

/** kubectl drain retries a 429, and gives up on any other refusal. */
export function replyTo({ uid }: Review, { allowed, explanation: { code, message, warnings } }: PodDecision): object {
  const status = { status: 'Failure', code: 429, reason: 'TooManyRequests', message: `${code}: ${message}` };
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid, allowed, warnings, ...(!allowed && { status }) },
  };
}
