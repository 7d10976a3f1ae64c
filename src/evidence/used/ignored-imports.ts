/** Code that the project imports, that git ignores, and that no tool seems to make: a clone would lack it. */
import { basename, extname } from "node:path";
import { filesOnDisk } from "../../tree/content.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { isGenerated, isOutputFile } from "../../tree/snapshots/rebuilt.ts";
import { askGit } from "../../workspace/git.ts";
import { isCode } from "../checks/own-files.ts";
import { leftByRuns } from "./left.ts";
import { lookUntil } from "./places.ts";
import { ignoredPlaces } from "./used.ts";

const MAX_FILES = 50;

const stemOf = (path: string) => basename(path, extname(path));

export function ignoredImports(repo: Repo, present: Scan): string[] {
  const { worktree, deadline } = repo;
  const left = leftByRuns(repo);
  const code = ignoredPlaces(repo, present, isCode, lookUntil(repo))
    .filter(({ name, kind }) => kind === "source" && !left.has(name))
    .flatMap(({ files }) => files.map(([path]) => path))
    .filter((path) => isCode(path) && !isOutputFile(path) && !/(^|\/)[._]*gen(erated)?_*\//.test(path));
  if (code.length === 0) return [];

  // A file with the name of a listed one is most likely compiled from that.
  const listed = new Set(present.files.paths.map(stemOf));
  const disk = filesOnDisk(worktree.root);
  const own = code
    .filter((path) => !listed.has(stemOf(path)))
    .slice(0, MAX_FILES)
    .filter((path) => !isGenerated(disk.read(path)?.split("\n", 5) ?? []));
  const patterns = own.flatMap((path) => ["-e", stemOf(path)]);
  const lines =
    own.length > 0 ? askGit(worktree.root, ["grep", "-hwIF", ...patterns, "--", ":!*.md"], { deadline }) : "";
  const words = new Set(
    lines
      ?.match(/^.*\b(import|from|require|mod)\b.*/gm)
      ?.join()
      .match(/[\w-]+/g),
  );
  return own.filter((path) => words.has(stemOf(path)));
}
