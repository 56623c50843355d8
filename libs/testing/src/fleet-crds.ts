import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Kind } from '#api/kind';
import { groupOf } from '#api/object';
import { KUBEFLEET_BUDGET, WORK } from '#kubefleet/kinds';
import { kindsWithRole } from '#services/resource-registry';

export const KUBEFLEET_KINDS: readonly Kind[] = [...kindsWithRole('fleet'), WORK];

function smallCrdOf(kind: Kind): object {
  const versions = [kind.apiVersion, ...(kind.alsoServedAs ?? [])].map((apiVersion) => {
    const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    const fixed = { 'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'spec is immutable' }] };
    const properties = { spec: { ...open, ...(kind.immutableSpec && fixed) }, status: open };
    return {
      name: apiVersion.split('/')[1],
      served: true,
      storage: apiVersion === kind.apiVersion,
      ...(kind !== KUBEFLEET_BUDGET && { subresources: { status: {} } }),
      schema: { openAPIV3Schema: { type: 'object', properties } },
    };
  });
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${kind.plural}.${groupOf(kind)}` },
    spec: {
      group: groupOf(kind),
      scope: kind.namespaced ? 'Namespaced' : 'Cluster',
      names: { kind: kind.kind, plural: kind.plural, shortNames: kind.shortNames },
      versions,
    },
  };
}

/** CRDs for KubeFleet's kinds that accept any field, as YAML. */
export function smallFleetCrds(kinds = KUBEFLEET_KINDS): string {
  return kinds.map((kind) => JSON.stringify(smallCrdOf(kind))).join('\n---\n');
}

/** KubeFleet's own CRDs where find-binaries.js has found them, else the small ones. */
export function fleetCrds(): string {
  const directory = process.env.UNMOOR_TEST_FLEET_CRDS;
  if (!directory) return smallFleetCrds();
  const files = readdirSync(directory).filter((file) => file.endsWith('.yaml'));
  return files.map((file) => readFileSync(join(directory, file), 'utf8')).join('\n---\n');
}
