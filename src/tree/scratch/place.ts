/** Where scratch copies lie, and when they go. A sandbox lets the temporary folder be written, and no other of ours. */
import { lstatSync, mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "../../basis/digest.ts";
import { inside } from "../../store/litter.ts";
import { orUndefined } from "../../text/errors.ts";
import { realPath } from "../../workspace/files.ts";

const KEPT_MS = 24 * 60 * 60 * 1000;

export function placeOfCopy(root: string): string {
  return join(realPath(tmpdir()), `holdstrue-copy-${digest(`${process.getuid?.()} ${root}`).replace(/\W/g, "")}`);
}

/** Throws if someone else has made it, since all may write to the folder around it. */
export function makePlace(place: string): void {
  mkdirSync(place, { recursive: true, mode: 0o700 });
  if (!isPrivate(place)) throw new Error(`${place} is not a private folder of yours`);
}

export function removeCopy(place: string): void {
  if (isPrivate(place)) orUndefined(() => rmSync(place, { recursive: true, force: true, maxRetries: 3 }));
}

/** Of any repository. */
export function unusedCopies(age = KEPT_MS): string[] {
  const isUnused = (place: string) =>
    isPrivate(place) && lstatSync(place).mtimeMs < Date.now() - Math.min(age, KEPT_MS);
  return inside(realPath(tmpdir()), /^holdstrue-copy-/).filter(isUnused);
}

function isPrivate(place: string): boolean {
  const stats = lstatSync(place, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}
