import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { ApiError, failedWith } from '#api/errors';
import { groupOf } from '#api/kind';
import type { Action } from '#controllers/desk/caller';
import type { KubernetesStore } from '#store/kubernetes/store';
import type { Authenticator } from './authenticate.js';

/** So long, at most, does a revoked token or role go on working. */
const REMEMBERED_MS = 10_000;
const MAX_REMEMBERED = 10_000;

interface User {
  username: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

interface Verdict {
  authenticated?: boolean;
  user?: User;
  allowed?: boolean;
}

/** Asks the API server who a caller is, and then about each thing that they try. */
export function kubernetesAuthenticator(store: KubernetesStore): Authenticator {
  const verdicts = new LRUCache<string, Promise<Verdict>>({ max: MAX_REMEMBERED, ttl: REMEMBERED_MS });

  async function ask(group: string, kind: string, spec: object): Promise<Verdict> {
    const apiVersion = `${group}.k8s.io/v1`;
    try {
      const path = `/apis/${apiVersion}/${kind.toLowerCase()}s`;
      return (await store.request<{ status: Verdict }>('POST', path, { apiVersion, kind, spec })).status;
    } catch (error) {
      if (!failedWith(error, 'Forbidden', 'Unauthorized')) throw error;
      const fix = "bind the hub's account to the ClusterRole system:auth-delegator";
      throw new ApiError('Unavailable', `the hub cannot check callers, as it may not create a ${kind}; ${fix}`);
    }
  }

  function review(group: string, kind: string, spec: object): Promise<Verdict> {
    const key = createHash('sha256').update(JSON.stringify(spec)).digest('base64');
    let verdict = verdicts.get(key);
    if (!verdict) {
      verdicts.set(key, (verdict = ask(group, kind, spec)));
      verdict.catch(() => verdicts.delete(key));
    }
    return verdict;
  }

  async function allows({ username, ...user }: User, attributes: object): Promise<boolean> {
    const verdict = await review('authorization', 'SubjectAccessReview', { ...user, user: username, ...attributes });
    return verdict.allowed === true;
  }

  function may(user: User, { verb, kind, name, namespace }: Action): Promise<boolean> {
    const scope = kind.namespaced ? namespace : undefined;
    return allows(user, {
      resourceAttributes: { verb, group: groupOf(kind), resource: kind.plural, name, namespace: scope },
    });
  }

  return async (token) => {
    const { authenticated, user } = await review('authentication', 'TokenReview', { token });
    if (!authenticated || !user) return undefined;
    return {
      name: user.username,
      verified: true,
      may: (action) => may(user, action),
      mayGet: (path) => allows(user, { nonResourceAttributes: { verb: 'get', path } }),
    };
  };
}
