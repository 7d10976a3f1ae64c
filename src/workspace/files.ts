import { readFileSync, realpathSync, renameSync, rmSync, type Stats, statSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { decodeExactly } from "../text/decode.ts";

/** Resolves links as far as the path exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    const parent = dirname(path);
    // `missing/..` leads nowhere, and must not collapse into a path that exists.
    return parent === path ? path : `${realPath(parent).replace(/\/$/, "")}/${basename(path)}`;
  }
}

export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A small file of git's, a host's or ours, with its own line ends. For a user's input, see read.ts. */
export function readText(path: string): string | undefined {
  return statOf(path)?.isFile() ? decodeExactly(readFileSync(path)) : undefined;
}

interface WriteOptions {
  readonly mode?: number;
  /** Whether the content must be on the disk before it takes the file's place. */
  readonly flush?: boolean;
}

/** A reader finds the old content or the new, and never a part. The folder must exist. */
export function writeAtomically(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, options);
    renameSync(temporary, path);
  } catch (error) {
    // On a full disk every hook would leave one.
    if (statOf(temporary)) rmSync(temporary);
    throw error;
  }
}
