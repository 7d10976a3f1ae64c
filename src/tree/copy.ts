import {
  copyFileSync,
  cpSync,
  existsSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { orUndefined } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import { realPath, statOf } from "../workspace/files.ts";
import { askGit } from "../workspace/git.ts";
import { readBlobs } from "../workspace/git-blobs.ts";
import { withoutPrograms } from "../workspace/git-filters.ts";
import { gitSettings } from "../workspace/git-settings.ts";
import { changesSince } from "./changes.ts";
import type { Repo } from "./repo.ts";
import { scan } from "./scan.ts";

/** What git ignores and tests need. Build output is left out, as it was made from the new code. */
const INSTALLED = /^(node_modules|\.?venv|vendor|\.env(\..+)?)$/;

const LONG_AGO = new Date("2000-01-01");

/**
 * Makes `folder` a checkout of a commit, with this worktree's installed dependencies. It borrows the repository's
 * objects and writes nothing to it, so it works in a sandbox, and leaves nothing there if we are killed. Returns
 * what to call when the checkout is no longer needed.
 */
export function checkOut(repo: Repo, commit: string, folder: string): () => void {
  const { root, commonDir } = repo.worktree;
  const filters = Object.keys(gitSettings(repo.worktree).drivers).filter((name) => name.startsWith("filter."));
  const options = {
    filtersFrom: root,
    settings: withoutPrograms(filters, "skip"),
    env: { GIT_ALLOW_PROTOCOL: "file" },
  };

  function gitIn(cwd: string, ...args: string[]): string {
    const answer = askGit(cwd, args, options);
    if (answer === undefined) throw new Error(`git ${args[0]} failed, so the earlier code could not be checked out.`);
    return answer;
  }

  gitIn(root, "clone", "--quiet", "--shared", "--no-checkout", commonDir, folder);
  gitIn(folder, "checkout", "--quiet", "--detach", commit);
  const pathspecs = filters.map((name) => `:(attr:filter=${name.slice("filter.".length).replace(/[^\w-]/g, "\\$&")})`);
  const filtered = pathspecs.flatMap((pathspec) =>
    gitIn(folder, "ls-files", "-z", "--", pathspec).split("\0").filter(Boolean),
  );
  writeFiltered(repo, commit, filtered, folder);

  // If a lock file were newer than the installed packages, Make would install again, and through the links below.
  for (const path of gitIn(folder, "ls-files", "-z").split("\0"))
    orUndefined(() => lutimesSync(join(folder, path), LONG_AGO, LONG_AGO));

  const ignored = gitIn(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").split(
    "\0",
  );
  const submodules = gitIn(folder, "ls-files", "-z", "--stage").match(/(?<=(^|\0)160000 [^\t]+\t)[^\0]+/g) ?? [];
  for (const path of submodules) rmSync(join(folder, path), { recursive: true, force: true });

  const borrowed = [
    ...ignored.map((path) => path.replace(/\/$/, "")).filter((path) => INSTALLED.test(basename(path))),
    ...submodules,
  ];
  for (const path of borrowed) if (existsSync(dirname(join(folder, path)))) borrow(root, folder, path);

  const installs = borrowed.flatMap((path) => editableInstalls(join(root, path)));
  return () => {
    for (const { path, content } of installs)
      if (!orUndefined(() => readFileSync(path).equals(content))) writeFileSync(path, content);
  };
}

/** The clone lacks the repository's filters, and what those need. So their files come from the worktree, or from its git. */
function writeFiltered(repo: Repo, commit: string, paths: readonly string[], folder: string): void {
  if (paths.length === 0) return;

  const present = scan(repo);
  const changed = new Set(changesSince(repo, commit, present).map(([path]) => path));
  bringOver(
    repo,
    paths.filter((path) => !changed.has(path) && present.hashOf(path) !== ""),
    folder,
  );

  const wanted = paths.filter((path) => changed.has(path)).map((path) => ({ name: `${commit}:${path}`, path }));
  for (const [index, blob] of readBlobs(repo.worktree, wanted).entries()) {
    const path = wanted[index]?.path ?? "";
    if (blob.status !== "read")
      throw new Error(`The earlier ${plain(path)} needs a filter of git's, and is too large or not to be had here.`);
    // A link has no filter, and a write would go through it.
    if (lstatSync(join(folder, path)).isFile()) writeFileSync(join(folder, path), blob.bytes);
  }
}

/** The files that lead a Python environment to the project. A check that installs it would lead them to the checkout. */
function editableInstalls(environment: string): { path: string; content: Buffer }[] {
  const list = (folder: string) => (orUndefined(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  const files = list(join(environment, "lib")).flatMap((python) => list(join(python, "site-packages")));
  return files
    .filter((path) => /\.(pth|egg-link)$|\/__editable__[^/]*\.py$/.test(path))
    .map((path) => ({ path, content: readFileSync(path) }));
}

/** A workspace's own packages are linked into node_modules, and there must lead to the earlier code. */
function borrow(root: string, folder: string, path: string): void {
  const from = join(root, path);
  const to = join(folder, path);
  if (existsSync(to) || /node_modules\/\.(cache|vite\w*|vite-temp)$/.test(path)) return;

  if (basename(path).startsWith(".env") && statOf(from)?.isFile()) {
    copyFileSync(from, to);
    return;
  }
  if (/(^|\/)node_modules(\/@[^/]+)?$/.test(path) && statOf(from)?.isDirectory()) {
    mkdirSync(to);
    for (const name of readdirSync(from)) borrow(root, folder, join(path, name));
    return;
  }

  const target = relative(root, realPath(from));
  const isOwnPackage = target !== path && !target.startsWith("..") && !target.includes("node_modules");
  symlinkSync(isOwnPackage && path.includes("node_modules/") ? join(folder, target) : from, to);
}

/** Makes these files in `folder` as they are in the worktree. */
export function bringOver({ worktree }: Repo, paths: readonly string[], folder: string): void {
  for (const path of paths) {
    // What was a link in the commit may lead out of the checkout.
    const parts = path.split("/");
    const above = parts.slice(1).map((_, index) => join(folder, ...parts.slice(0, index + 1)));
    for (const each of above) if (lstatSync(each, { throwIfNoEntry: false })?.isDirectory() === false) rmSync(each);

    rmSync(join(folder, path), { recursive: true, force: true });
    if (existsSync(join(worktree.root, path)))
      cpSync(join(worktree.root, path), join(folder, path), { verbatimSymlinks: true });
  }
}
