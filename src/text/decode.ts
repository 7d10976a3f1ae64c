/** The one way from bytes to text: UTF-8, or UTF-16 where a byte-order mark says so. The mark is dropped. */
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-browser.js";

/** With LF line ends, whatever the file has. */
export function decode(bytes: Uint8Array): string {
  return decodeExactly(bytes).replace(/\r\n?/g, "\n");
}

/** With the file's own line ends. */
export function decodeExactly(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

/** For a file that is read in chunks, of which `start` is the first. */
export function decoderFor(start: Uint8Array) {
  return new TextDecoder(getBOMEncoding(start) ?? "utf-8");
}
