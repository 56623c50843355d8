import { expect, test } from '@jest/globals';
import { parseKubeconfig } from '#store/kubernetes/kubeconfig';
import { proxyFor } from '#store/kubernetes/proxy-environment';

test('a closing bracket may line up with its key, as kubectl allows', () => {
  const text = 'exec:\n  args: [\n    token, --quiet\n  ]\n';
  expect(parseKubeconfig(text, 'it')).toEqual({ exec: { args: ['token', '--quiet'] } });
});

test('an error gives the line and does not quote it', () => {
  expect(() => parseKubeconfig('a: 1\ntoken: "secret', 'it')).toThrow(/^it is not valid YAML at line 2$/);
});

test.each<[string, string, boolean]>([
  ['https://hub.example.com', '', true],
  ['https://127.0.0.1:6443', '', false],
  ['https://[::1]:6443', '', false],
  ['https://localhost', '', false],
  ['http://hub.example.com', '', false],
  ['https://hub.example.com', '*', false],
  ['https://hub.example.com', 'other.org, Example.com', false],
  ['https://example.com', '.example.com', true],
  ['https://hub.example.com', '*.example.com', false],
  ['https://badexample.com', 'example.com,', true],
  ['https://hub.example.com', 'hub.example.com:443', false],
  ['https://hub.example.com:6443', 'hub.example.com:443', true],
  ['https://10.1.2.3', '10.0.0.0/8', false],
  ['https://11.1.2.3', '10.0.0.0/8,10.0.0.0/99,3', true],
  ['https://10.1.2.3:6443', '10.1.2.3:6443', false],
  ['https://[fd00::1]:6443', 'fd00::/8', false],
  ['https://[fd00::1]:6443', '[fd00::1]:6443', false],
])('%s with NO_PROXY=%s goes through HTTPS_PROXY: %s', (server, NO_PROXY, isProxied) => {
  const env = { https_proxy: 'proxy.example:3128', NO_PROXY };
  expect(proxyFor(new URL(server), env)).toBe(isProxied ? 'http://proxy.example:3128' : undefined);
});
