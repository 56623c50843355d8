// What a newcomer meets first: examples, the version, colour and mistyped names.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { useServedHub } from '#testing/cli';
import { guarded } from '#testing/objects';
import { terminalIn } from '#testing/terminal';
import { programFor } from '../apps/cli/src/program.js';
import { examplesOf } from '../scripts/reference/cli.js';

const { cli, run, put } = useServedHub();

/** The arguments of each `unmoor` in the line, as a real shell splits them. Nothing else in it is run. */
function callsIn(line: string): string[][] {
  const stubs = `unmoor() { printf -v call '%s\\t' "$@"; echo "$call" >&3; }; kubectl() { :; }; source() { cat "$@"; }`;
  const { status, output } = spawnSync('bash', ['-c', `${stubs}\n${line}`], {
    cwd: cli.home,
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
    encoding: 'utf8',
  });
  expect(status).toBe(0);
  return output[3]!.split('\t\n').flatMap((call) => (call ? [call.split('\t')] : []));
}

test('every command has examples of itself, and each parses', async () => {
  const program = await programFor(() => true);
  for (const command of [program, ...program.commands]) {
    const reached: string[] = [];
    for (const words of examplesOf(command).flatMap(callsIn)) {
      const fresh = await programFor(() => true);
      for (const each of fresh.commands) each.action(() => void reached.push(each.name()));
      await fresh.parseAsync(words, { from: 'user' });
    }
    expect(reached).toContain(command === program ? 'demo' : command.name());
  }
});

test("--version prints the package's", async () => {
  const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
  expect(await cli.run(['--version'])).toMatchObject({ code: 0, stdout: `${version}\n` });
});

test('a terminal gets colour, unless NO_COLOR is set', async () => {
  await put(guarded('web'));
  const under = terminalIn(cli.home, 120, 40);
  const isColoured = async (env: Record<string, string>) => {
    const { stdout } = await run(['status', 'web'], { under, env });
    expect(stdout).toContain('3 of 3 copies');
    return stdout.includes('\x1b');
  };
  expect([await isColoured({}), await isColoured({ NO_COLOR: '1' })]).toEqual([true, false]);
});

test.each([
  ['evict wbe --from c1', 'web'],
  ['evict web --from c11', 'c1'],
  ['status wbe', 'web'],
  ['get placement wbe', 'web'],
  ['delete cluster c11', 'c1'],
  ['history --placement wbe', 'web'],
  ['history --cluster c11', 'c1'],
  ['drain c11', 'c1'],
  ['plan c11', 'c1'],
  ['cordon c11', 'c1'],
  ['uncordon c11', 'c1'],
  ['webhook-config c11 --webhook-url https://hub.invalid --webhook-secret-file secret', 'c1'],
])('`%s` suggests %s', async (words, meant) => {
  await put(guarded('web'));
  cli.write('secret', 's'.repeat(32));
  // The evictions above are on record under their mistyped names.
  const since = words.startsWith('history') ? ['--since', '1ms'] : [];
  const { stdout, stderr } = await run([...words.split(' '), ...since]);
  expect(stdout + stderr).toContain(`did you mean "${meant}"?`);
});
