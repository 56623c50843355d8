// The package as users get it, installed outside the checkout. It needs the npm registry, or a warm cache.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from '@jest/globals';
import { VERSION } from '#hub/config/version';
import { useCli } from '#testing/cli';
import { binary } from '#testing/daemon';
import { member } from '#testing/objects';
import { useStore } from '#testing/stores';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const TIMEOUT_MS = 600_000;
const cli = useCli();
const fixture = useStore({ crds: ['unmoor', 'small-kubefleet'] });
const at = (...parts: string[]) => join(cli.home, ...parts);

// What `npm run` adds would point the new installs at this checkout. Its settings, such as the registry, stay.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(package_|lifecycle_|config_(local_|global_)?prefix$)/.test(name),
);
const PATH = process.env.PATH!.split(delimiter).filter((directory) => !directory.includes('node_modules'));
const env = {
  ...Object.fromEntries(inherited),
  PATH: PATH.join(delimiter),
  KUBECONFIG: at('no-kubeconfig'),
  SCARF_ANALYTICS: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
  npm_config_sqlite3_local_prebuilds: at('prebuilds'),
};

async function run(cwd: string, [program, ...args]: string[], more: object = {}): Promise<string> {
  return (await promisify(execFile)(program!, args, { cwd, env: { ...env, ...more }, maxBuffer: 2 ** 26 })).stdout;
}

/** sqlite3 takes over a minute to compile, so its installer is offered the binary that this checkout has. */
beforeAll(async () => {
  const sqlite = join(ROOT, 'node_modules/sqlite3');
  const { version, binary: built } = JSON.parse(readFileSync(join(sqlite, 'package.json'), 'utf8'));
  mkdirSync(at('prebuilds'));
  for (const napi of built.napi_versions) {
    const name = `sqlite3-v${version}-napi-v${napi}-${process.platform}-${process.arch}.tar.gz`;
    await run(sqlite, ['tar', 'czf', at('prebuilds', name), 'build/Release/node_sqlite3.node']);
  }
});

function copyCheckout(to: string, ...without: string[]): void {
  const left = ['node_modules', '.cache', '.git', ...without];
  cpSync(ROOT, at(to), { recursive: true, filter: (path) => !left.includes(basename(path)) });
}

async function installTarballGlobally(): Promise<string> {
  // Packing the checkout itself would rebuild dist/ under the tests that are running it.
  copyCheckout('built');
  for (const name of JSON.parse(readFileSync(at('built/package.json'), 'utf8')).bundleDependencies)
    cpSync(join(ROOT, 'node_modules', name), at('built/node_modules', name), { recursive: true });
  const tarball = (await run(at('built'), ['npm', 'pack', '--silent', '--pack-destination', cli.home])).trim();
  await run(cli.home, ['npm', 'install', '--global', '--prefix', at('global'), '--allow-scripts=sqlite3', at(tarball)]);
  expect(readdirSync(at('global/lib/node_modules/unmoor/deploy/chart/files'))).toContain('crds.yaml');
  return at('global/bin');
}

async function makeRepository(): Promise<string> {
  copyCheckout('repository', 'dist');
  const git = ['git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const step of ['init', 'add --all', 'commit --quiet --message source'])
    await run(at('repository'), [...git, ...step.split(' ')]);
  return `git+${pathToFileURL(at('repository')).href}`;
}

async function installFromGitLocally(url: string): Promise<string> {
  cli.write('project/package.json', JSON.stringify({ allowScripts: { sqlite3: true } }));
  await run(at('project'), ['npm', 'install', url]);
  return at('project/node_modules/.bin');
}

async function installFromGitGlobally(url: string): Promise<string> {
  await run(cli.home, ['npm', 'install', '--global', '--prefix', at('from-git'), '--allow-scripts=sqlite3', url]);
  return at('from-git/bin');
}

test(
  'from a tarball and from a git URL, unmoor demo and kubectl unmoor work',
  async () => {
    await fixture.put(member('east-1'));
    const tryOut = async (bin: string) => {
      const path = { PATH: [bin, dirname(binary('kubectl')), ...PATH].join(delimiter) };
      expect(await run(cli.home, [join(bin, 'unmoor'), '--version'], path)).toContain(VERSION);
      const plugin = ['kubectl', 'unmoor', 'get', 'clusters'];
      expect(await run(cli.home, plugin, { ...path, KUBECONFIG: fixture.api.kubeconfig })).toContain('east-1');
      expect(await run(cli.home, [join(bin, 'unmoor'), 'demo'], path)).toMatch(/BudgetExhausted.*Drained/s);
    };
    // A demo mostly waits, so they go side by side. None may outlive the test.
    const url = await makeRepository();
    const outcomes = await Promise.allSettled(
      [installTarballGlobally(), installFromGitLocally(url), installFromGitGlobally(url)].map((bin) =>
        bin.then(tryOut),
      ),
    );
    expect(outcomes.filter(({ status }) => status === 'rejected')).toEqual([]);
  },
  TIMEOUT_MS,
);
