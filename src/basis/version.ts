import { redact } from "../text/secrets.ts";
import { digest, oneWayDigest } from "./digest.ts";

/**
 * A file's content in the form that may be kept. A sealed line is a hash that stands for the line: it can be
 * compared, but not shown. Lines that hold a secret are sealed, and so are all lines of an ignored file.
 */
export interface Version {
  readonly hash: string;
  readonly lines: readonly string[];
  /** Whether every line is sealed. */
  readonly sealed: boolean;
}

/** The version of a file that does not exist. */
export const ABSENT: Version = { hash: "", lines: [], sealed: false };

const SEAL = "\u0001";

export function versionOf(text: string, sealed: boolean, bytes: string | Uint8Array = text): Version {
  const lines = splitLines(text);
  if (sealed) return { hash: oneWayDigest(bytes), sealed, lines: lines.map(seal) };

  const redacted = redact(text);
  if (redacted === text) return { hash: digest(bytes), sealed, lines };

  const safe = splitLines(redacted);
  return {
    hash: oneWayDigest(bytes),
    sealed,
    lines: lines.map((line, index) => (line === safe[index] ? line : seal(line))),
  };
}

/** A binary or very large file counts as one sealed line. */
export function opaqueVersion(hash: string): Version {
  return { hash, sealed: true, lines: [SEAL + hash] };
}

export function isOpaque({ hash, lines }: Version): boolean {
  return lines[0] === SEAL + hash;
}

export function splitLines(text: string): string[] {
  const lines = text.replace(/^\uFEFF/, "").split("\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function isSealed(line: string): boolean {
  return line.startsWith(SEAL);
}

/** Trailing white space stays outside the hash, since hosts trim it from what they show. */
export function seal(line: string): string {
  const body = line.trimEnd();
  return body === "" || isSealed(line) ? line : SEAL + oneWayDigest(body) + line.slice(body.length);
}

/** Whether `shown` is this line, but for trailing white space. */
export function showsLine(shown: string, line: string): boolean {
  if (isSealed(line)) return seal(shown).trimEnd() === line.trimEnd();
  return (
    shown.trimEnd() === line.trimEnd() || (shown.includes("\uFFFD") && shown.trimEnd() === garbled(line).trimEnd())
  );
}

/** A file that is not UTF-8 is kept as Latin-1. Hosts decode it as UTF-8 all the same, and this is what they show. */
function garbled(line: string): string {
  return /[\u0100-\uffff]/.test(line) ? line : Buffer.from(line, "latin1").toString();
}

/**
 * Equal for texts that differ only in line ends and trailing white space, which tools adjust as they write. It is too
 * short to give a secret away. Undefined stands for a missing file.
 */
export function likeness(text: string | undefined): string {
  if (text === undefined) return "";

  const lines = splitLines(text).map((line) => line.trimEnd());
  return digest(`${lines.join("\n").trimEnd()}\n`).slice(0, 10);
}

export function trimmed(version: Version): Version {
  return { ...version, hash: `${version.hash} trimmed`, lines: version.lines.map((line) => line.trimEnd()) };
}
