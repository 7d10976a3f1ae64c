/** The `inputs` that `init` proposes: every file but the prose that a check does not read. */
import { readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { orUndefined } from "../../text/errors.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { AT_ANY_DEPTH, broadSelectorOf, matcherOf } from "../../tree/patterns.ts";
import { askGit } from "../../workspace/git.ts";
import { isTestPath } from "../test-source/paths.ts";
import { type Command, unique } from "./files.ts";
import { isProse } from "./prose.ts";
import { PROSE_FOLDERS, proseNamedInCode } from "./prose-names.ts";
import { proseReadByTools } from "./prose-tools.ts";

const ENDINGS = ["md", "rst"];
const PLAIN_PATH = /^[\w./-]*$/;
const MAX_NAMED_FILES = 6;

/** Prose deeper down stays in: among sources or fixtures it may well be data. */
export function proseInputsIn(root: string): (check: Command) => string[] {
  const paths = askGit(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?.split("\0") ?? [];
  const named = [...proseNamedInCode(root, Infinity), ...linkedNames(root)];
  const hasTests = (folder: string) => paths.some((path) => path.startsWith(`${folder}/`) && isTestPath(path));

  return (check) => {
    const names = [...named, ...proseReadByTools(check, filesOnDisk(root))];
    const isRead = broadSelectorOf(names.map((name) => AT_ANY_DEPTH + name));
    const isUnread = (path: string) => isProse(path) && !isRead(path);

    const tops = unique(["", check.cwd]).filter((folder) => PLAIN_PATH.test(folder));
    const folders = tops.flatMap((top) => PROSE_FOLDERS.map((name) => within(top, name)));
    const places = [...tops, ...folders.filter((folder) => !hasTests(folder)).map((folder) => `${folder}/**`)];
    const globs = places.flatMap((place) => ENDINGS.map((ending) => `/${within(place, `*.${ending}`)}`));
    return globs.flatMap((glob) => leftOut(glob, paths, isUnread)).map((pattern) => `!${pattern}`);
  };
}

/** The glob if none of its files is read; otherwise the others, if they are few. */
function leftOut(glob: string, paths: readonly string[], isUnread: (path: string) => boolean): string[] {
  const matching = paths.filter(matcherOf([glob], ""));
  const unread = matching.filter(isUnread);
  if (unread.length === matching.length) return unread.length > 0 ? [glob] : [];
  return unread.length > MAX_NAMED_FILES
    ? []
    : unread.filter((path) => PLAIN_PATH.test(path)).map((path) => `/${path}`);
}

/** A link lets code read a file under another name. */
function linkedNames(root: string): string[] {
  const rows = askGit(root, ["ls-files", "-z", "--stage"])?.split("\0") ?? [];
  return rows
    .filter((row) => row.startsWith("120000"))
    .flatMap((row) => orUndefined(() => basename(readlinkSync(join(root, row.slice(row.indexOf("\t") + 1))))) ?? []);
}
