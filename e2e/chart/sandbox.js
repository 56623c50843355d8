// Loaded before a hub that stands in for a pod. It does the two things that a container's namespaces would.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { Server } from 'node:net';

const { root, ports } = JSON.parse(process.env.POD_SANDBOX);

// The service account's files are where the test put them.
const moved = (path) => (typeof path === 'string' && path.startsWith('/var/run/secrets/') ? root + path : path);
for (const [owner, name] of [
  [fs, 'readFileSync'],
  [fs, 'accessSync'],
  [fs, 'existsSync'],
  [fs.promises, 'readFile'],
]) {
  const original = owner[name];
  owner[name] = (path, ...rest) => original(moved(path), ...rest);
}
syncBuiltinESMExports();

// A declared port on every address becomes a free one on loopback.
const { listen } = Server.prototype;
Server.prototype.listen = function (port, host, ...rest) {
  if (host !== '0.0.0.0' || !ports[port]) throw new Error(`nothing outside the pod would reach ${host}:${port}`);
  return listen.call(this, ports[port], '127.0.0.1', ...rest);
};
