import { expect, test } from '@jest/globals';
import { LineSplitter } from '#store/kubernetes/line-splitter';

test('lines come out whole wherever the bytes are cut', () => {
  const lines = ['{"a":"Zürich"}', '東京 🚢', 'x'];
  const bytes = Buffer.from(`${lines.join('\n')}\n\nunfinished`);
  for (let size = 1; size <= bytes.length; size++) {
    const splitter = new LineSplitter();
    const found: string[] = [];
    for (let at = 0; at < bytes.length; at += size) found.push(...splitter.push(bytes.subarray(at, at + size)));
    expect(found).toEqual(lines);
  }
});

test('a line that never ends is refused', () => {
  expect(() => [...new LineSplitter().push(Buffer.alloc(17 * 2 ** 20, 'x'))]).toThrow('over 16 MiB');
});
