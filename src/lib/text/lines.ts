import { orUndefined } from '../or-undefined.ts';

const NEWLINE = 0x0a;

export interface LineLimit {
  bytes: number;
  onTooLong(bytes: number): void;
}

/**
 * Turns chunks into lines. It splits on newline bytes before it decodes: a chunk can end inside a character, and
 * readline also splits on separators that are legal inside a JSON string.
 */
export function createLineSplitter(onLine: (line: string) => void, limit?: LineLimit) {
  let pieces: Buffer[] = [];
  let size = 0;

  function add(piece: Buffer): void {
    size += piece.length;
    if (limit && size > limit.bytes) pieces = [];
    else pieces.push(piece);
  }

  function flush(): void {
    const [line, bytes] = [Buffer.concat(pieces).toString(), size];
    pieces = [];
    size = 0;
    if (limit && bytes > limit.bytes) limit.onTooLong(bytes);
    else if (bytes > 0) onLine(line);
  }

  function push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      flush();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }

  return { push, flush };
}

/** The JSON object on a line, or undefined if it holds anything else. */
export function parseObject(line: string): Record<string, unknown> | undefined {
  const value = orUndefined(() => JSON.parse(line));
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
}
