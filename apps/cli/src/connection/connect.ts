import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { ApiError } from '#api/errors';
import type { Hub } from '#controllers/desk/hub';
import { IS_PLUGIN } from '../invocation.js';
import { DEFAULT_SERVER, type ConnectionOptions } from './options.js';

export interface Connection {
  hub: Hub;
  /** Straight to the API server, with no database behind it. */
  isDirect: boolean;
  close: () => Promise<void>;
}

/** An empty variable counts as unset. */
function variable(name: string): string | undefined {
  return process.env[name] || undefined;
}

async function connect(options: ConnectionOptions): Promise<Connection> {
  const { server, token, certificateAuthority, kubeconfig, context } = options;
  if (server === '' || kubeconfig === '' || context === '') {
    throw new ApiError('Invalid', '--server, --kubeconfig and --context may not be empty');
  }
  const isDirect = (kubeconfig ?? context) !== undefined || (IS_PLUGIN && server === undefined);
  if (!isDirect) {
    const { connectRest } = await import('./rest-hub.js');
    const url = server ?? variable('UNMOOR_SERVER') ?? DEFAULT_SERVER;
    return connectRest({ url, token: token ?? variable('UNMOOR_TOKEN'), certificateAuthority });
  }
  if ((server ?? token ?? certificateAuthority) !== undefined) {
    throw new ApiError(
      'Invalid',
      'give --server, with its --token and --certificate-authority, or a kubeconfig; not both',
    );
  }
  const { connectDirectly } = await import('./direct.js');
  return connectDirectly(kubeconfig ?? variable('KUBECONFIG') ?? join(homedir(), '.kube', 'config'), context);
}

/** Runs `task` against the hub that the command's flags name. */
export async function withHub<T>(command: Command, task: (hub: Hub, connection: Connection) => Promise<T>): Promise<T> {
  const connection = await connect(command.optsWithGlobals<ConnectionOptions>());
  try {
    return await task(connection.hub, connection);
  } finally {
    await connection.close();
  }
}
