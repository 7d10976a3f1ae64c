/** The one way from bytes to text: UTF-8, or UTF-16 where a byte-order mark says so. The mark is dropped. */
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** With LF line ends, whatever the file has. */
export function decode(bytes: Uint8Array): string {
  return decodeExactly(bytes).replace(/\r\n?/g, "\n");
}

/** With the file's own line ends. */
export function decodeExactly(bytes: Uint8Array): string {
  return new TextDecoder(markedEncoding(bytes)).decode(bytes);
}

/** The encoding that the byte-order mark at the start names, if there is one. */
export function markedEncoding(bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" | undefined {
  return getBOMEncoding(bytes) ?? undefined;
}

/** Makes a decoder for the chunks of one stream, which keeps its line ends. The first chunk must have the whole mark. */
export function streamDecoder(): (chunk: Uint8Array) => string {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  return (chunk) => {
    decoder ??= new TextDecoder(markedEncoding(chunk));
    return decoder.decode(chunk, { stream: true });
  };
}
