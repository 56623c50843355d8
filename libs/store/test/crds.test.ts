import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { crdsAsYaml } from '#api/crds';

test('deploy/crds.yaml is what `npm run generate` writes', () => {
  expect(readFileSync(new URL('../../../deploy/crds.yaml', import.meta.url), 'utf8')).toBe(crdsAsYaml());
});
