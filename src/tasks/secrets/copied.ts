/**
 * A secret that an agent has copied into a file. By the time of a sync, the variable or the worktree's `.env` may be
 * gone, so a digest of the value is kept, by which it is found again in that file.
 */
import { join } from "node:path";
import { oneWayDigest } from "../../basis/digest.ts";
import { decodeExactly } from "../../text/decode.ts";
import { orUndefined } from "../../text/errors.ts";
import { type SecretValue, spellingsOf } from "../../text/secret-values.ts";
import { MB, readTreeFileUpTo } from "../../workspace/read.ts";
import { readRecord, writeRecord } from "../../workspace/record.ts";
import { taskFolder } from "../folder.ts";

export interface CopiedSecret {
  readonly path: string;
  /** The variable's. */
  readonly name: string;
  readonly length: number;
  readonly digest: string;
}

interface Copies {
  readonly version: 1;
  readonly copies: readonly CopiedSecret[];
}

const MAX_FILE_BYTES = MB;

const recordPath = (store: string, id: string) => join(taskFolder(store, id), "copied-secrets.json");

export function copiedSecrets(store: string, id: string): readonly CopiedSecret[] {
  return readRecord<Copies>(recordPath(store, id), 1)?.copies ?? [];
}

/** `paths` are those that an attempt has changed in the worktree at `root`. */
export function noteCopiedSecrets(
  store: string,
  id: string,
  { root, paths }: { root: string; paths: readonly string[] },
  known: readonly SecretValue[],
): void {
  const spellings = known.flatMap(({ name, value }) => spellingsOf(value).map((text) => ({ name, text })));
  if (spellings.length === 0) return;

  const found = paths.flatMap((path) => {
    const content = orUndefined(() => decodeExactly(readTreeFileUpTo(join(root, path), MAX_FILE_BYTES))) ?? "";
    return spellings
      .filter(({ text }) => content.includes(text))
      .map(({ name, text }) => ({ path, name, length: text.length, digest: oneWayDigest(text) }));
  });
  if (found.length === 0) return;

  const all = new Map([...copiedSecrets(store, id), ...found].map((copy) => [`${copy.digest} ${copy.path}`, copy]));
  const record: Copies = { version: 1, copies: [...all.values()] };
  writeRecord(recordPath(store, id), record);
}

/** The values of those that a file still has. */
export function recallSecrets(copies: readonly CopiedSecret[], path: string, bytes: Buffer): SecretValue[] {
  const own = copies.filter((copy) => copy.path === path);
  const content = own.length > 0 ? decodeExactly(bytes.subarray(0, 2 * MAX_FILE_BYTES)) : "";
  return own.flatMap(({ name, length, digest }) => {
    for (let start = 0; start + length <= content.length; start++) {
      const value = content.slice(start, start + length);
      if (oneWayDigest(value) === digest) return { name, value };
    }
    return [];
  });
}
