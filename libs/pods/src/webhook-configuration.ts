import type { Kind } from '#api/kind';
import type { Manifest } from '#api/object';

export const WEBHOOK_CONFIGURATION: Kind<Manifest & { webhooks?: { failurePolicy?: string }[] }> = {
  kind: 'ValidatingWebhookConfiguration',
  apiVersion: 'admissionregistration.k8s.io/v1',
  plural: 'validatingwebhookconfigurations',
};

/** The name of the configuration that makes a member's API server ask unmoor before it evicts a pod. */
export const MEMBER_WEBHOOK = 'unmoor';
