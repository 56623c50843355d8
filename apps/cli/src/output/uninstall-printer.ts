import type { Diagnosis } from '#api/assessment';
import { shellLine } from '#api/shell';
import type { ConnectionOptions } from '../connection/connection-flags.js';
import { PROGRAM } from '../program-name.js';
import { print, sanitize, styled } from './print.js';
import { statusStyle } from './status-style.js';

/** Prints the findings of `doctor --uninstall`, with each remedy on a line of its own so that it can be pasted. */
export function printUninstallFindings(items: readonly Diagnosis[], connection: ConnectionOptions): void {
  for (const { severity, check, message, command } of items) {
    const heading = `${styled(statusStyle(severity), severity)} ${styled('bold', sanitize(check))}`;
    const remedy = command ? [`  ${sanitize(withConnection(command, connection))}`] : [];
    print(`${heading}: ${sanitize(message)}`, ...remedy, '');
  }
}

/** Adds the connection flags, but never the token, so that the pasted command reaches the hub that was examined. */
function withConnection(command: string, connection: ConnectionOptions): string {
  const { server, certificateAuthority, kubeconfig, context } = connection;
  const flags = (given: Record<string, string | undefined>): string =>
    Object.entries(given)
      .map(([flag, value]) => (value === undefined ? '' : ` ${shellLine(`--${flag}`, value)}`))
      .join('');
  if (command.startsWith('unmoor ')) {
    const suffix = flags({ server, 'certificate-authority': certificateAuthority, kubeconfig, context });
    return PROGRAM + command.slice('unmoor'.length) + suffix;
  }
  if (command.startsWith('helm ')) return command + flags({ kubeconfig, 'kube-context': context });
  // A kubectl command for a member cluster already has its own --context.
  return command + flags({ kubeconfig, context: command.startsWith('kubectl --context=') ? undefined : context });
}
