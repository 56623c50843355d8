import { mkdirSync, mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { toYaml } from '#api/yaml';
import { readInputs } from '#manifests/files';
import { MAX_INPUT_BYTES } from '#manifests/limits';
import { readDocuments } from '#manifests/read';
import { binding, budget, eviction, member, pickN, placement } from '#testing/objects';

const read = (content: string | Buffer) => readDocuments([{ name: 'f.yaml', bytes: Buffer.from(content) }]);
const objectsIn = (content: string | Buffer) => read(content).map(({ object }) => object);

const OBJECTS = [member('c1'), placement('web', pickN(1)), binding('web', 'c1'), budget('web', { maxUnavailable: 1 })];
const CLEAN = OBJECTS.map((object) => toYaml(object)).join('---\n');
const HEAD = 'apiVersion: unmoor.dev/v1beta1\nkind: DisruptionBudget\nmetadata:\n  name: web\n';
const spec = (...lines: string[]) => `${HEAD}spec:\n${lines.map((line) => `  ${line}\n`).join('')}`;

describe('reads the same objects from', () => {
  test.each<[string, string | Buffer]>([
    ['a clean file', CLEAN],
    ['a BOM', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['UTF-16 from PowerShell', Buffer.from(`\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le').swap16()],
    ['UTF-16 with no BOM', Buffer.from(CLEAN, 'utf16le')],
    ['big-endian UTF-16 with no BOM', Buffer.from(CLEAN, 'utf16le').swap16()],
    ['comments and empty documents', `# top\n---\n---\n${CLEAN.replaceAll('---\n', '--- # a\n# b\n---\n')}---\n`],
    ['directives and end markers', `%YAML 1.2\n---\n${CLEAN.replaceAll('---\n', '...\n%YAML 1.2\n---\n')}...\n`],
    ['a List', toYaml({ apiVersion: 'v1', kind: 'List', items: OBJECTS, metadata: { resourceVersion: '' } })],
    ['a JSON List with tabs', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: OBJECTS }, null, '\t')],
    ['a JSON array', JSON.stringify(OBJECTS)],
    ['concatenated JSON', OBJECTS.map((object) => JSON.stringify(object)).join('')],
    ['JSON between markers', OBJECTS.map((object) => JSON.stringify(object)).join('\n---\n')],
  ])('%s', (_, content) => expect(objectsIn(content)).toEqual(JSON.parse(JSON.stringify(OBJECTS))));
});

test('anchors and merge keys are written out', () => {
  const text = spec('placementName: web', 'zones: &z {topologyKey: a}', 'partitions: {<<: *z, maxUnavailable: 2}');
  expect(objectsIn(text)[0]!.spec).toMatchObject({ partitions: { topologyKey: 'a', maxUnavailable: 2 } });
});

test('a quoted text may be wrapped, if it goes on deeper than its key', () => {
  const wrapped = (indent: string) =>
    `${HEAD}  annotations:\n    owner: "the team\n${indent}on call"\nspec: {placementName: web, minAvailable: 1}`;
  expect(objectsIn(wrapped('      '))[0]!.metadata.annotations).toEqual({ owner: 'the team on call' });
  expect(() => read(wrapped('  '))).toThrow(/line 7: .*deficient indentation; check the indentation/);
});

test('a typed list of another version loses its bookkeeping and keeps the rest', () => {
  const { apiVersion, kind, ...item } = binding('web', 'c1', { uid: 'a-1', generation: 3 });
  const metadata = { ...item.metadata, managedFields: [{ fieldsV1: {} }], creationTimestamp: null, namespace: '' };
  const items = [{ ...item, metadata, assessment: { available: true } }];
  const list = { apiVersion: 'placement.kubernetes-fleet.io/v1', kind: `${kind}List`, items };
  expect(objectsIn(JSON.stringify(list))).toEqual([{ apiVersion, kind, ...item }]);
});

test('a null that weakens nothing is dropped', () => {
  const [read] = objectsIn(`${spec('placementName: web', 'maxUnavailable: 1', 'minAvailable: null')}status: null\n`);
  expect(read).toEqual(budget('web', { maxUnavailable: 1 }));
});

describe('names the place, the cause and the fix for', () => {
  const named = (...lines: string[]) => spec('placementName: web', ...lines);
  test.each<[string, string, RegExp]>([
    ['a quoted number', named('maxUnavailable: "1"'), /line 7: spec.maxUnavailable .* write 1 without quotes/],
    ['a misspelt field', named('maxUnavailible: 1'), /line 7: spec.maxUnavailible .* mean "maxUnavailable"/],
    [
      'a label that is not indented',
      'apiVersion: unmoor.dev/v1beta1\nkind: DisruptionBudget\nmetadata: {name: a, labels: , tier: gold}\nspec: {placementName: a, minAvailable: 1}',
      /metadata.tier is not a field/,
    ],
    ['a wrong case', named('MinAvailable: 1'), /line 7: spec.MinAvailable .* mean "minAvailable"/],
    ['a duplicate key', named('minAvailable: 2', 'minAvailable: 0'), /line 8: the key "minAvailable" appears twice/],
    ['a duplicate key in JSON', '{"kind": "a",\n"kind": "b"}', /line 2: the key "kind" appears twice/],
    ['a blank count', named('maxUnavailable:', 'zones: {topologyKey: a}'), /line 7: spec.maxUnavailable is empty/],
    ['a blank selector', named('placementSelector:', 'minAvailable: 1'), /line 7: spec.placementSelector is empty/],
    ['a blank label', spec('placementSelector: {matchLabels: {a: }}'), /spec.placementSelector.matchLabels.a is empty/],
    ['a blank dryRun', toYaml(eviction('web', 'c1', { dryRun: null })), /line 8: spec.dryRun is empty/],
    ['a lost indent', `${named('zones: {topologyKey: a}')}minAvailable: 2`, /line 8: minAvailable belongs under spec/],
    ['both counts', named('minAvailable: 1', 'maxUnavailable: 1'), /line 5: spec: set minAvailable or maxUnavailable/],
    ['a misspelt kind', HEAD.replace('Budget', 'Budgets'), /line 2: kind .* mean "DisruptionBudget"/],
    ['a foreign kind', 'apiVersion: apps/v1\nkind: Deployment', /line 2: kind "Deployment" .* remove the object/],
    ['a wrong version', HEAD.replace('v1beta1', 'v2'), /line 1: .* write apiVersion: unmoor.dev\/v1beta1/],
    ['a stray namespace', `${HEAD}  namespace: a\n`, /line 5: metadata.namespace .* NamespacedDisruptionBudget/],
    ['a slip in a policy', toYaml(placement('web', { numberofClusters: 3 })), /mean "numberOfClusters"/],
    ['an object given twice', `${CLEAN}---\n${named('minAvailable: 0')}`, /document 5.* that of f.yaml, document 4/],
    ['broken YAML', `${HEAD}---\na: [\nb: }`, /document 2, line \d+: cannot be read as YAML/],
    ['no objects', '# nothing\n---\n', /f.yaml: there are no objects/],
  ])('%s', (_, content, message) => expect(() => read(content)).toThrow(message));

  test('an item of a later document', () => {
    const list = toYaml({ kind: 'List', items: [member('c2'), budget('db', { minAvailable: -1 })] });
    const text = `${CLEAN}---\n${list}`;
    const line = text.split('\n').findIndex((row) => row.includes('minAvailable')) + 1;
    expect(() => read(text)).toThrow(`f.yaml, document 5, item 2 (DisruptionBudget db), line ${line}: spec.minAvail`);
  });

  test('a Secret, without its value', () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's', namespace: 'a' }, stringData: { k: 42 } };
    expect(() => read(toYaml(secret))).toThrow(/stringData "k" must be text of up to \d+ characters$/);
  });
});

describe('refuses', () => {
  const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join('\n');
  test.each<[string, string | Buffer, RegExp]>([
    ['aliases that multiply', `a0: &a0 ${'x'.repeat(1000)}\n${bomb}`, /its aliases add more than 32 MiB/],
    ['aliases that multiply short values', `a0: &a0 1\n${bomb}`, /its aliases add more than 250,000 values/],
    ['an alias of itself', 'a: &a [*a]', /alias/],
    ['deep nesting', '['.repeat(100_000), /nested more than 64 deep/],
    ['a crowded document', `[${'1,'.repeat(5_000_001)}1]`, /one document may hold 5,000,000 values/],
    ['bytes that are not text', Buffer.from([0x61, 0x3a, 0xc3, 0x28]), /save it as UTF-8/],
    ['many faults, listing the first', 'a: 1\n---\n'.repeat(1000), /document 20, .*\nstopped after 20 faults$/],
  ])('%s', (_, content, message) => expect(() => read(content)).toThrow(message));
});

describe('files', () => {
  const dir = mkdtempSync(join(tmpdir(), 'unmoor-input-'));
  afterAll(() => rmSync(dir, { recursive: true }));

  test('a directory gives its manifests in order', async () => {
    mkdirSync(join(dir, 'sub'));
    for (const name of ['b.yml', 'a.json', 'notes.md', '.hidden.yaml', 'sub/c.yaml'])
      writeFileSync(join(dir, name), '');
    const names = async (recursive: boolean) =>
      (await readInputs([dir], { recursive })).map(({ name }) => name.slice(dir.length + 1));
    expect(await names(false)).toEqual(['a.json', 'b.yml']);
    expect(await names(true)).toEqual(['a.json', 'b.yml', 'sub/c.yaml']);
  });

  test('a missing or oversized file is refused unread', async () => {
    const path = join(dir, 'huge');
    await expect(readInputs([path])).rejects.toThrow(/cannot read .*huge/);
    writeFileSync(path, '');
    truncateSync(path, MAX_INPUT_BYTES + 1);
    await expect(readInputs([path])).rejects.toThrow(/384 MiB/);
  });
});
