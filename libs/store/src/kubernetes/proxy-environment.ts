// HTTPS_PROXY, HTTP_PROXY and NO_PROXY as Go, and so kubectl, reads them. The packages on npm know no CIDR ranges,
// which most NO_PROXY lists around a cluster have.
import { BlockList, isIP } from 'node:net';

/** The URL of the proxy through which to reach the server, if there is one. */
export function proxyFor(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string | undefined => [env[name], env[name.toLowerCase()]].find(Boolean);
  const isTls = server.protocol === 'https:';
  const proxy = read(isTls ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  if (proxy === undefined) return undefined;
  const [host, port] = [server.hostname.replace(/^\[|\]$/g, ''), server.port || (isTls ? '443' : '80')];
  const direct = ['127.0.0.0/8', '::1', ...(read('NO_PROXY') ?? '').toLowerCase().split(',')];
  if (host === 'localhost' || direct.some((entry) => matches(entry.trim(), host, port))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function matches(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(entry) ?? [];
  if (bits !== undefined) return isInRange(host, address, Number(bits));
  const withPort = isIP(entry) ? undefined : /^\[?(.*?)]?:(\d+)$/.exec(entry);
  if (withPort && withPort[2] !== port) return false;
  const name = withPort?.[1] ?? entry;
  if (isIP(name) || isIP(host)) return isInRange(host, name);
  // "example.com" stands for itself and its subdomains, and ".example.com" or "*.example.com" for the subdomains alone.
  return name !== '' && (host === name || host.endsWith(`.${name.replace(/^\*?\./, '')}`));
}

function isInRange(host: string, address: string, bits?: number): boolean {
  const [family, size] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  if (!isIP(address) || isIP(host) !== isIP(address) || (bits ?? size) > size) return false;
  const range = new BlockList();
  range.addSubnet(address, bits ?? size, family);
  return range.check(host, family);
}
