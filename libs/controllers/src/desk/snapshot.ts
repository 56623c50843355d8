import { failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import { KUBEFLEET_EVICTION, NAMESPACED_UPDATE_RUN, UPDATE_RUN } from '#fleet/kinds';
import { pagesOf } from '#store/port';
import type { Hub } from './hub.js';
import { kindsWithRole } from './resources.js';
import { toYaml } from './yaml.js';

// Ledgers are read first, as in a decision: a released reservation must not meet a binding that still seems to serve.
const KINDS: readonly Kind[] = [
  ...kindsWithRole('ledger'),
  ...kindsWithRole('fleet').filter((kind) => kind !== KUBEFLEET_EVICTION),
  ...kindsWithRole('rule'),
];

/** The fleet as YAML, a page at a time. Each object is a document of its own, so any size can be read back. */
export async function* fleetAsYaml(hub: Pick<Hub, 'list'>): AsyncGenerator<string> {
  for (const kind of KINDS) {
    try {
      for await (const { items } of pagesOf(hub, kind)) yield items.map((item) => `---\n${toYaml(item)}`).join('');
    } catch (error) {
      // A role that was written for an earlier version of unmoor may not list update runs.
      if ((kind === UPDATE_RUN || kind === NAMESPACED_UPDATE_RUN) && failedWith(error, 'Forbidden')) continue;
      // A snapshot is worth taking before unmoor's own CRDs are installed, to rehearse on.
      const isNeeded = !kind.optional && kindsWithRole('fleet').includes(kind);
      if (isNeeded || !failedWith(error, 'NotInstalled')) throw error;
    }
  }
}
