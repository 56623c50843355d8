import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { useCli } from '#testing/cli';
import { eventually } from '#testing/eventually';

const cli = useCli();

// `ended` waits for the output to close, which a process left behind would hold open.
test('the demo tells its whole story from any directory, and leaves nothing there', async () => {
  const env = { UNMOOR_SERVER: 'not a URL', UNMOOR_TOKEN: 'not a token', TMPDIR: cli.home };
  const { code, stdout, stderr } = await cli.run(['demo'], { env });
  expect([code, stderr, readdirSync(cli.home)]).toEqual([0, '', []]);
  const story = [
    'SIMULATED',
    'web +PickN +3/3',
    'Evicted \\(WithinBudget\\)',
    'Blocked \\(BudgetExhausted\\): web has 2 of 3',
    'Waiting \\(BudgetExhausted\\)',
    'Evicted \\(WithinBudget\\)',
    'reason: new kernel',
    'unmoor move pay --from west-2',
    'Evicted \\(WithinBudget\\): pay keeps 1 of 1 .*? Its replacement on \\S+ is available',
    'Would finish: 6 clusters',
    'east-1 is upgraded',
    'north-1 is upgraded',
    'west-1 is upgraded',
    'Drained: 6 of 6',
    'pay +PickN +1/1 +1 +0 +pay +may go after a replacement',
  ];
  expect(stdout).toMatch(new RegExp(story.join('.*'), 's'));
});

test('Ctrl-C ends the demo and the command that it is running', async () => {
  const demo = cli.start(['demo']);
  await eventually(() => expect(demo.seen.stdout).toContain('$ unmoor status'));
  expect(await demo.kill('SIGINT')).toMatchObject({ code: 130, stderr: '' });
});

test('doctor finds nothing wrong with the example fleet', async () => {
  const result = await cli.run(['doctor', '-f', fileURLToPath(new URL('../examples/fleet.yaml', import.meta.url))]);
  expect(result).toMatchObject({ code: 0, stderr: 'Nothing wrong found.\n' });
});
