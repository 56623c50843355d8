// AdmissionReview, in and out.
import { ApiError } from '#api/errors';
import { isRecord } from '#api/object';
import { matcherOf, NAME, NAMESPACE } from '#api/schema/formats';
import { clip } from '#api/words';
import type { PodRequest } from '#controllers/pods/guard';
import type { PodVerdict } from '#fleet/pods/admit';

const [isName, isNamespace] = [matcherOf(NAME), matcherOf(NAMESPACE)];
const fieldsOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

export interface Review {
  readonly uid: string;
  readonly eviction: Omit<PodRequest, 'cluster' | 'timeoutMs'>;
}

/** A policy/v1 and a policy/v1beta1 Eviction have the same fields. */
export function readReview(body: unknown): Review {
  const { uid, name, namespace, resource, subResource, dryRun, object, userInfo } = fieldsOf(fieldsOf(body).request);
  if (typeof uid !== 'string' || fieldsOf(resource).resource !== 'pods' || subResource !== 'eviction')
    throw new ApiError('Invalid', 'send an AdmissionReview of pods/eviction; see: unmoor webhook-config');
  if (!isName(name) || !isNamespace(namespace))
    throw new ApiError('Invalid', "the review needs the pod's name and namespace");
  // kubectl drain --dry-run=server says so only here.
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
export function replyTo({ uid }: Review, { allowed, explanation: { code, message, warnings } }: PodVerdict): object {
  const status = { status: 'Failure', code: 429, reason: 'TooManyRequests', message: `${code}: ${message}` };
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    response: { uid, allowed, warnings, ...(!allowed && { status }) },
  };
}
