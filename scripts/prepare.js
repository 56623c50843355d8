// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.
//
// A global install from git needs help. npm means to install the build tools into its clone, but passes --global on to
// that step. So it installs no tools, and replaces the directory that it is about to fill with a link to the clone,
// which it later deletes. It runs this script twice, once in that step and once just before it packs the clone: the
// first run gets the tools, and the second puts the directory back. `bundleDependencies` in package.json makes npm do all
// that before it unpacks the other dependencies into the directory.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const WAS_LINKED = 'node_modules/.linked-by-npm';
const { npm_command: command, npm_config_global: isGlobal, _PACOTE_NO_PREPARE_: cloneOf } = process.env;

function npm(args) {
  // npm passes a global install's --allow-scripts on too, and refuses that flag inside a project.
  const env = { ...process.env, npm_config_allow_scripts: undefined };
  execSync(`npm ${args} --global=false --location=project`, { stdio: 'inherit', env });
}

function restoreGlobalDirectory() {
  const directory = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'unmoor');
  if (!existsSync(directory) || realpathSync(directory) !== realpathSync('.')) return;
  unlinkSync(directory);
  mkdirSync(directory);
}

function build() {
  // The compiler keeps the output of a file that was renamed or deleted, and a package must not carry that.
  if (['pack', 'publish'].includes(command)) rmSync('dist', { recursive: true, force: true });
  npm('run --silent build');
}

if (existsSync(WAS_LINKED)) {
  restoreGlobalDirectory();
} else if (existsSync('node_modules/typescript')) {
  build();
} else if (isGlobal === 'true' && cloneOf) {
  npm('ci --include=dev --ignore-scripts --no-audit --no-fund --prefix .');
  build();
  writeFileSync(WAS_LINKED, '');
} else if (!existsSync('dist')) {
  process.stderr.write('Building unmoor needs its development packages. Run: npm ci --include=dev\n');
  process.exitCode = 1;
}
