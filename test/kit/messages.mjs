// Values over a blocking pipe, each after its length.
import { readSync, writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";

export function send(pipe, value) {
  const body = serialize(value);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(body.length);
  writeFileSync(pipe, Buffer.concat([length, body]));
}

/** Undefined once the other side has gone. */
export function receive(pipe) {
  const length = readExactly(pipe, 4);
  const body = length && readExactly(pipe, length.readUInt32BE());
  return body && deserialize(body);
}

function readExactly(pipe, count) {
  const bytes = Buffer.alloc(count);
  for (let filled = 0; filled < count; ) {
    const read = readSync(pipe, bytes, filled, count - filled);
    if (read === 0) return undefined;
    filled += read;
  }
  return bytes;
}
