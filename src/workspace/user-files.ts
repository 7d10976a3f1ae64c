/** Files that a person names or owns: how they are read and written, and how a failure is put in words. */

import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { codeOf, messageOf } from "../text/errors.ts";
import { realPath, statOf, writeAtomically } from "./files.ts";
import { readArgumentUpTo } from "./read.ts";

/** A path as a person would type it in the current folder. */
export function shown(path: string): string {
  return relative(process.cwd(), path) || ".";
}

const NOT_PERMITTED = "permission denied. Check its owner and mode, and those of its folder.";
const NOT_A_FOLDER = "a file stands where a folder is needed. Move it away and try again.";
const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file.",
  EACCES: NOT_PERMITTED,
  EPERM: NOT_PERMITTED,
  EEXIST: NOT_A_FOLDER,
  ENOTDIR: NOT_A_FOLDER,
  EISDIR: "a folder stands where a file is needed. Move it away and try again.",
  ENOSPC: "the disk is full. Free some space and try again.",
  EDQUOT: "your disk quota is used up. Free some space and try again.",
  EFBIG: "it is larger than a file may be. Raise `ulimit -f` and try again.",
  EROFS: "the file system is read-only. Make it writable and try again.",
  ELOOP: "its links go round in a circle. Remove them and try again.",
};

/** An error in one line for a person. `subject` is what it is about, since a failed read or write names no file. */
export function describeError(error: unknown, subject?: string): string {
  const { syscall, path }: Partial<NodeJS.ErrnoException> = error instanceof Error ? error : {};
  if (syscall === "uv_cwd") return "The current folder has been deleted. Go to another.";

  const cause = CAUSES[codeOf(error) ?? ""];
  const name = subject ?? (typeof path === "string" ? shown(path) : undefined);
  const message = cause ?? messageOf(error);
  return name !== undefined && codeOf(error) ? `${name}: ${message}` : message;
}

/** Throws unless `path` is of the kind wanted, or could be made so without replacing anything. */
export function checkPlace(path: string, kind: "file" | "folder" = "file"): void {
  const stats = statOf(path);
  if (stats) {
    if (stats.isDirectory() === (kind === "folder")) return;
    throw new Error(`${shown(path)}: ${kind === "folder" ? NOT_A_FOLDER : CAUSES.EISDIR}`);
  }

  checkPlace(dirname(path), "folder");
  if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
    throw new Error(
      `${shown(path)} links to ${readlinkSync(path)}, which is missing. Create that, or remove the link.`,
    );
}

/** Writes all or nothing, through a link if the path is one, and keeps the file's mode. */
export function writeWhole(path: string, text: string | Buffer): void {
  checkPlace(path);
  const exists = existsSync(path);
  const target = exists ? realpathSync(path) : path;
  try {
    mkdirSync(dirname(target), { recursive: true });
    writeAtomically(target, text, { mode: exists ? statSync(target).mode : undefined });
  } catch (cause) {
    throw new Error(describeError(cause, shown(path)), { cause });
  }
}

/** Past `limit` the bytes are cut, so their reader must refuse that size. `name` is what an error calls the file. */
export function readNamed(path: string, limit: number, name = shown(path)): { name: string; bytes: Buffer } {
  try {
    return { name, bytes: readArgumentUpTo(path, limit) };
  } catch (cause) {
    throw new Error(describeError(cause, name), { cause });
  }
}

/** Whether links lead a file out of the checkout `root`. Git sees a file where its links lead. */
export function isOutside({ root, path }: { readonly root: string; readonly path: string }): boolean {
  return !realPath(path).startsWith(`${root}/`);
}
