import { ApiError } from '#api/errors';

const NEWLINE = 10;
// Ten times the largest object that etcd takes by default.
const MAX_LINE_BYTES = 16 * 2 ** 20;

/** Splits bytes into lines, scanning each byte once. `node:readline` has no limit on a line. */
export class LineSplitter {
  private pieces: Buffer[] = [];
  private bytes = 0;

  *push(chunk: Buffer): Generator<string> {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end);
      const line = (this.pieces.length > 0 ? Buffer.concat([...this.pieces, last]) : last).toString();
      [this.pieces, this.bytes, start] = [[], 0, end + 1];
      if (line) yield line;
    }
    if (start === chunk.length) return;
    this.pieces.push(chunk.subarray(start));
    this.bytes += chunk.length - start;
    if (this.bytes > MAX_LINE_BYTES) throw new ApiError('Unavailable', 'a watch sent an event of over 16 MiB');
  }
}
