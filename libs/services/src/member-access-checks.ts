// What the doctor checks in unmoor's access to the members. Only a running server knows that.
import type { Diagnosis } from '#api/assessment';
import { timestamp } from '#api/object';
import { isReservedNamespace } from '#kubefleet/carried-namespaces';
import { MEMBER } from '#kubefleet/kinds';
import type { ServerFeatures } from './uninstall.js';

export function diagnoseMemberAccess({ members, memberSecrets }: ServerFeatures, nowMs: number): Diagnosis[] {
  const expiring = (members?.expiringCredentials() ?? []).map(({ cluster, expiresAtMs }): Diagnosis => {
    const hasExpired = expiresAtMs <= nowMs;
    const message = `the credential for reading the pods of ${cluster} ${hasExpired ? 'expired' : 'expires'} at ${timestamp(expiresAtMs)}, and without it node drains are refused; use the token that deploy/member-rbac.yaml makes, which does not expire`;
    const severity = hasExpired ? 'error' : 'warning';
    return { severity, check: 'MemberCredentialExpiring', kind: MEMBER.kind, name: cluster, message };
  });
  if (memberSecrets === undefined || isReservedNamespace(memberSecrets)) return expiring;
  const message = `a placement that selects all namespaces would copy the members' kubeconfigs in ${memberSecrets} to every member; copy the Secrets to the namespace fleet-unmoor-members, name that in --member-secrets (chart value podWebhook.members.namespace), and delete ${memberSecrets}`;
  return [
    ...expiring,
    { severity: 'warning', check: 'MemberSecretsExposed', kind: 'Namespace', name: memberSecrets, message },
  ];
}
