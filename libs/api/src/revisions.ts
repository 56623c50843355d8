import type { Diagnosis } from './assessment.js';
import {
  BUDGET,
  DRAIN,
  EVICTION,
  GROUP,
  groupOf,
  LEDGER,
  MEMBER_BUDGET,
  NAMESPACED_BUDGET,
  POD_BUDGET,
} from './kind.js';
import type { Kind } from './kind.js';
import { labelOf, type Manifest } from './object.js';

export const CRD: Kind = {
  kind: 'CustomResourceDefinition',
  apiVersion: 'apiextensions.k8s.io/v1',
  plural: 'customresourcedefinitions',
};

export const REVISION_ANNOTATION = `${GROUP}/schema-revision`;

/**
 * The digest of each schema that a kind has had, oldest first. Its revision is their number, so the one way to
 * satisfy the test that compares the last with the schema is also what raises the revision. Only ever append.
 */
export const SCHEMA_DIGESTS: ReadonlyMap<Kind, readonly string[]> = new Map<Kind, string[]>([
  [EVICTION, ['acbc30718313', '6f9b6476959d']],
  [BUDGET, ['98485d319ba5']],
  [NAMESPACED_BUDGET, ['9c7229403410']],
  [MEMBER_BUDGET, ['d4576adaab7f']],
  [POD_BUDGET, ['833aeaa0dc36']],
  [DRAIN, ['401c4d9229b1', 'babe229bcdb6']],
  [LEDGER, ['a1823cbd07db', 'b9b9d820a540']],
]);

export function revisionOf(kind: Kind): number {
  return SCHEMA_DIGESTS.get(kind)?.length ?? 0;
}

export function crdNameOf(kind: Kind): string {
  return `${kind.plural}.${groupOf(kind)}`;
}

/** An older CRD would drop or refuse fields that this version writes. A newer one only adds to them. */
export function diagnoseCrd(kind: Kind, { metadata }: Manifest): Diagnosis | undefined {
  const installed = Number(/^\d{1,9}$/.exec(labelOf(metadata.annotations, REVISION_ANNOTATION) ?? '')?.[0] ?? 0);
  if (installed >= revisionOf(kind)) return undefined;
  const name = crdNameOf(kind);
  const fix =
    labelOf(metadata.labels, 'app.kubernetes.io/managed-by') === 'Helm'
      ? "upgrade the Helm release to this version's chart"
      : 'upgrade it with: unmoor crds | kubectl apply -f -';
  const message = `the CRD ${name} is at revision ${installed} and this unmoor needs ${revisionOf(kind)}; ${fix}`;
  return { severity: 'error', check: 'CrdOutdated', kind: CRD.kind, name, message };
}
