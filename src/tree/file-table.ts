import type { Stats } from "node:fs";

/** While a file's stamp stays the same, so does its content. */
export type Stamp = Pick<Stats, "ctimeMs" | "size" | "ino">;

/** A row has three numbers and then the hash, padded with NULs. The longest hash has a letter and 64 digits. */
const STAMP_BYTES = 3 * Float64Array.BYTES_PER_ELEMENT;
const ROW_BYTES = STAMP_BYTES + 72;
const ROW_NUMBERS = ROW_BYTES / Float64Array.BYTES_PER_ELEMENT;

/**
 * The stamp and hash of each file of a list, by its index there. It is one block of bytes, so that it is read, copied
 * and written with no work for each file. A row of zeros is that of a file that is not there.
 */
export class FileTable {
  readonly bytes: Buffer;
  readonly #numbers: Float64Array;

  /** It starts as a copy of `bytes`, or with every file missing. */
  constructor(count: number, bytes?: Uint8Array) {
    this.#numbers = new Float64Array(count * ROW_NUMBERS);
    this.bytes = Buffer.from(this.#numbers.buffer);
    if (bytes) this.bytes.set(bytes);
  }

  static sizeFor(count: number): number {
    return count * ROW_BYTES;
  }

  hasStamp(index: number, { ctimeMs, size, ino }: Stamp): boolean {
    const at = index * ROW_NUMBERS;
    return this.#numbers[at] === ctimeMs && this.#numbers[at + 1] === size && this.#numbers[at + 2] === ino;
  }

  /** 0 for a file that is not there. */
  timeAt(index: number): number {
    return this.#numbers[index * ROW_NUMBERS] ?? 0;
  }

  has(index: number): boolean {
    return Boolean(this.bytes[index * ROW_BYTES + STAMP_BYTES]);
  }

  isOfKind(index: number, kind: string): boolean {
    return this.bytes[index * ROW_BYTES + STAMP_BYTES] === kind.charCodeAt(0);
  }

  /** Empty for a file that is not there. */
  hashAt(index: number): string {
    if (!this.has(index)) return "";

    const start = index * ROW_BYTES + STAMP_BYTES;
    return this.bytes.toString("latin1", start, this.bytes.indexOf(0, start));
  }

  set(index: number, { ctimeMs, size, ino }: Stamp, hash: string): void {
    const start = index * ROW_BYTES + STAMP_BYTES;
    this.#numbers.set([ctimeMs, size, ino], index * ROW_NUMBERS);
    this.bytes.fill(0, start + this.bytes.write(hash, start, "latin1"), (index + 1) * ROW_BYTES);
  }

  copyRows(index: number, from: FileTable, fromIndex: number, count: number): void {
    from.bytes.copy(this.bytes, index * ROW_BYTES, fromIndex * ROW_BYTES, (fromIndex + count) * ROW_BYTES);
  }
}
