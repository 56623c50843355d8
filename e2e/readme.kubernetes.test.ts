import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { useCli } from '#testing/cli';
import { binding, member, pickN, placement } from '#testing/objects';
import { useStore } from '#testing/stores';

const cli = useCli();
const fixture = useStore({ crds: ['kubefleet'] });

test("the README's lines for a KubeFleet hub work one straight after another", async () => {
  const { api } = fixture;
  await fixture.put(
    member('east-1'),
    member('west-1'),
    placement('web', pickN(2)),
    binding('web', 'east-1'),
    binding('web', 'west-1'),
  );
  const [, block = ''] = /On a KubeFleet hub.*?```sh\n(.*?)```/s.exec(
    readFileSync(new URL('../README.md', import.meta.url), 'utf8'),
  )!;
  const said: string[] = [];
  let hub: ReturnType<typeof cli.start> | undefined;
  for (const line of block.split('\n').filter((each) => each.startsWith('unmoor '))) {
    const args = line
      .replace(/ [|&].*/, '')
      .replace('~/.kube/config', api.kubeconfig)
      .split(' ')
      .slice(1);
    if (line.endsWith('&')) {
      hub = cli.start([...args, '--port', '0']);
      continue;
    }
    const { code, stdout, stderr } = await cli.run(args);
    expect({ line, code, stderr }).toMatchObject({ code: 0 });
    if (line.includes('| kubectl apply -f -')) await api.kubectlWithInput(stdout, 'apply', '-f', '-');
    said.push(stdout);
  }
  await hub?.kill('SIGTERM');
  expect(said.slice(1)).toEqual([
    expect.stringMatching(/web +PickN +2\/2/),
    expect.stringContaining('1 binding evicted'),
  ]);
});
