import type { FileHandle } from 'node:fs/promises';

export interface Line {
  offset: number;
  /** Without its line break. They hold until the next line is asked for. */
  bytes: Buffer;
}

const CHUNK_BYTES = 2 ** 18;

/** The whole lines of a file between two offsets. What follows the last line break is left for a later read. */
export async function* wholeLines(file: FileHandle, from: number, to: number): AsyncGenerator<Line> {
  let pending: Buffer[] = [];
  let offset = from;
  const room = Buffer.allocUnsafe(Math.max(0, Math.min(CHUNK_BYTES, to - from)));
  for (let position = from; position < to;) {
    const { bytesRead } = await file.read(room, 0, Math.min(room.length, to - position), position);
    if (bytesRead === 0) return;
    position += bytesRead;
    let rest = room.subarray(0, bytesRead);
    for (let end = rest.indexOf(10); end >= 0; end = rest.indexOf(10)) {
      const bytes = pending.length ? Buffer.concat([...pending, rest.subarray(0, end)]) : rest.subarray(0, end);
      yield { offset, bytes };
      offset += bytes.length + 1;
      pending = [];
      rest = rest.subarray(end + 1);
    }
    if (rest.length) pending.push(Buffer.from(rest));
  }
}

const BATCH_BYTES = 2 ** 18;
/** UTF-8 takes at most this for each of a string's units. */
const MOST_BYTES_A_UNIT = 3;

/** An import makes thousands of journals, and fresh memory for each keeps the collector busy. */
const spareBuffers: Buffer[] = [];
const MOST_SPARE_BUFFERS = 10;

/** Encodes lines straight into one buffer, which costs half of joining them first. */
export class LineBatch {
  private buffer = spareBuffers.pop() ?? Buffer.allocUnsafe(BATCH_BYTES);
  private length = 0;

  get isFull(): boolean {
    return this.length > BATCH_BYTES * 0.75;
  }

  add(record: object): void {
    const line = JSON.stringify(record);
    if (this.length + MOST_BYTES_A_UNIT * line.length >= this.buffer.length) {
      const needed = this.length + Buffer.byteLength(line) + 1;
      if (needed > this.buffer.length) this.buffer = Buffer.concat([this.buffer], needed + BATCH_BYTES);
    }
    this.length += this.buffer.write(line, this.length);
    this.buffer[this.length++] = 10;
  }

  /** The bytes hold until the next `add`. */
  take(): Buffer {
    const bytes = this.buffer.subarray(0, this.length);
    this.length = 0;
    return bytes;
  }

  /** Call it last, once the bytes have been written. */
  release(): void {
    if (this.buffer.length === BATCH_BYTES && spareBuffers.length < MOST_SPARE_BUFFERS) spareBuffers.push(this.buffer);
  }
}
