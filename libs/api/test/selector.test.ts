import { expect, test } from '@jest/globals';
import { formatSelector, parseSelector, selects } from '#api/selector';

test.each<[string, boolean]>([
  ['', true],
  ['env=prod', true],
  ['env == prod', true],
  ['env=dev', false],
  ['env!=prod', false],
  ['absent!=x', true],
  ['env in (dev, prod)', true],
  ['env notin (dev,prod)', false],
  ['absent notin (x)', true],
  ['env', true],
  ['!env', false],
  ['blank=', true],
  ['absent=', false],
  ['constructor', false],
  ['env in (dev,prod),tier=gold', true],
  ['env=prod,tier=silver', false],
])('"%s" selects a gold production object: %s', (text, expected) => {
  expect(selects(parseSelector(text), { env: 'prod', tier: 'gold', blank: '' })).toBe(expected);
});

test('matchLabels and matchExpressions must both hold', () => {
  const selector = { matchLabels: { env: 'prod' }, ...parseSelector('!tier') };
  const labelSets = [{ env: 'prod' }, { env: 'prod', tier: 'gold' }, undefined] as (
    Record<string, string> | undefined
  )[];
  expect(labelSets.map((labels) => selects(selector, labels))).toEqual([true, false, false]);
});

test.each(['=prod', '!env=prod', 'env in prod', 'env=prod,', 'env>1'])('"%s" cannot be read', (text) => {
  expect(() => parseSelector(text)).toThrow(/cannot read .* in the label selector: write key=value/);
});

test.each([
  ['tier in (b,a), !old, env==prod', '!old,env=prod,tier in (a,b)'],
  ['env notin (dev)', 'env!=dev'],
])('"%s" is written as "%s"', (text, written) => expect(formatSelector(parseSelector(text))).toBe(written));
