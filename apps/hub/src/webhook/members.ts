import type { MemberDirectory } from '#controllers/pods/directory';
import type { Runtime } from '#controllers/runtime';
import type { Store } from '#store/port';
import type { HubOptions } from '../options.js';

export async function openMembers(
  { memberKubeconfig, memberSecrets }: HubOptions,
  store: Store,
  runtime: Runtime,
): Promise<MemberDirectory | undefined> {
  if (!(memberKubeconfig ?? memberSecrets)) return undefined;
  // The Kubernetes client is slow to load, and an embedded hub needs it for nothing else.
  const members = new (await import('#controllers/pods/directory')).MemberDirectory(runtime);
  if (memberKubeconfig) await members.addContexts(memberKubeconfig);
  if (memberSecrets) members.followSecrets(store, memberSecrets);
  return members;
}
