/** A copy of the worktree in which checks run as they would at home, and can change nothing there. */
import { lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Hashed } from "../../basis/tree.ts";
import { orUndefined } from "../../text/errors.ts";
import { plain } from "../../text/plain.ts";
import { readText, writeAtomically } from "../../workspace/files.ts";
import { askGit } from "../../workspace/git.ts";
import { readBlobs } from "../../workspace/git-blobs.ts";
import { keptBytes } from "../content.ts";
import { isExecutable, isPlainFile, KINDS } from "../kinds.ts";
import type { Repo } from "../repo.ts";
import type { Scan } from "../scan.ts";
import { linkText, type Mirror, type Mirrored, moved, update } from "./mirror.ts";
import { makePlace, placeOfCopy, removeCopy, unusedCopies } from "./place.ts";
import { planCopy, targetOf, Unfaithful } from "./plan.ts";

/** The present files, with some as they were. */
export interface WantedState {
  readonly present: Scan;
  /** Each with its hash then, which is empty if it was not there. */
  readonly earlier: readonly Hashed[];
  /** Files that are to have these texts. */
  readonly rewritten?: ReadonlyMap<string, string>;
  /** What git is to have as HEAD. */
  readonly commit: string | undefined;
  /** Set if the code is the present one, so that what was built from it still fits. */
  readonly keepsBuild?: boolean;
  /** When the caller will stop waiting. A first copy that cannot be ready by then is not begun. */
  readonly until?: number;
}

export interface ScratchCopy {
  readonly root: string;
  /** What a check's variables must be there. */
  readonly env: NodeJS.ProcessEnv;
  /** Points a command that names the worktree at the copy. */
  moved(command: string): string;
  /** Whether a run's output shows that it used the worktree's own file, where the copy has an earlier one. */
  hasLeaked(log: string): boolean;
}

interface CopyRecord extends Mirrored {
  readonly version: 1;
  /** How long the first copying took. */
  readonly cost: number;
}

/** A copy that was quicker to make is not kept. */
const WORTH_KEEPING_MS = 2000;
const FILES_PER_MS = 1;
const PYTHON_PROJECT = /(^|\/)(pyproject\.toml|setup\.(py|cfg))$/;
const MAX_PYTHON_PROJECTS = 50;

function recordIn(place: string): CopyRecord | undefined {
  const record: CopyRecord | undefined = orUndefined(() => JSON.parse(readText(join(place, "copy.json")) ?? ""));
  return record?.version === 1 ? record : undefined;
}

/** A worktree has one copy, so callers must take turns. Throws `Unfaithful` if that state cannot be had. */
export async function makeCopy(repo: Repo, state: WantedState, signal: AbortSignal): Promise<ScratchCopy> {
  const { root } = repo.worktree;
  const place = placeOfCopy(root);
  const mirror = { folder: join(place, "files"), root };
  const startedAt = Date.now();
  const last = recordIn(place);
  const maxFiles = last ? Infinity : ((state.until ?? Infinity) - startedAt) * FILES_PER_MS;
  const plan = await planCopy(repo, state, maxFiles, signal);

  for (const other of unusedCopies()) if (other !== place) removeCopy(other);
  makePlace(place);
  rmSync(join(place, "copy.json"), { force: true });
  await update(mirror, plan, last, signal);

  // The file system's own clock says what a run has touched since.
  writeFileSync(join(place, "clock"), String(startedAt));
  const endedAt = statSync(join(place, "clock")).ctimeMs;
  const record: CopyRecord = { version: 1, startedAt, endedAt, cost: last?.cost ?? Date.now() - startedAt };
  writeAtomically(join(place, "copy.json"), JSON.stringify(record));

  writeEarlier(repo, mirror, state.earlier);
  for (const [path, text] of state.rewritten ?? []) writeInto(mirror, path, text);
  addGit(repo, mirror.folder + root, state.commit);
  return {
    root: mirror.folder + root,
    env: variablesFor(mirror, state.present, { ...process.env, ...repo.variables }),
    moved: (command) => moved(mirror, command),
    hasLeaked: (log) => {
      const rest = log.replaceAll(mirror.folder + root, "");
      return state.earlier.some(([path, hash]) => hash !== "" && rest.includes(`${root}/${path}`));
    },
  };
}

/** Removes the copy, unless the next caller will gain by it. */
export function leaveCopy({ worktree }: Repo): void {
  const place = placeOfCopy(worktree.root);
  if ((recordIn(place)?.cost ?? 0) < WORTH_KEEPING_MS) removeCopy(place);
}

/** With the line ends and the mark that the file has. A link gives way, so that nothing is written through it. */
function writeInto({ folder, root }: Mirror, path: string, text: string): void {
  const file = join(folder + root, path);
  if (blockerOf(folder + root, path)) throw new Unfaithful(`${plain(path)} lies behind a link`);
  if (lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) rmSync(file, { recursive: true });

  const old = orUndefined(() => readFileSync(file, "utf8")) ?? "";
  const mark = old.startsWith("\uFEFF") ? "\uFEFF" : "";
  writeFileSync(file, mark + (old.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text));
}

function writeEarlier(repo: Repo, mirror: Mirror, earlier: readonly Hashed[]): void {
  const { worktree } = repo;
  const { root } = worktree;
  const own = mirror.folder + root;
  for (const [path] of earlier) {
    if (blockerOf(own, path) === undefined) rmSync(join(own, path), { recursive: true, force: true });
  }

  const files = earlier.filter(([, hash]) => hash !== "");
  const wanted = files.map(([path, hash]) => ({ name: hash.slice(1), path: isPlainFile(hash) ? path : undefined }));
  for (const [index, blob] of readBlobs(worktree, wanted).entries()) {
    const [path = "", hash = ""] = files[index] ?? [];
    const bytes = blob.status === "read" ? blob.bytes : keptBytes(repo, hash);
    if (!bytes) throw new Unfaithful(`the earlier ${plain(path)} is too large, or not to be had here`);

    const file = join(root, path);
    const blocker = blockerOf(own, path);
    if (blocker) rmSync(blocker);
    mkdirSync(dirname(join(own, path)), { recursive: true });
    if (hash.startsWith(KINDS.link))
      symlinkSync(linkText(mirror, file, targetOf(root, file, bytes.toString())), join(own, path));
    else writeFileSync(join(own, path), bytes, { mode: isExecutable(hash) ? 0o755 : 0o644 });
  }
}

/** A file or link that stands where a path needs a folder. */
function blockerOf(root: string, path: string): string | undefined {
  const names = path.split("/");
  const above = names.slice(1).map((_, index) => join(root, ...names.slice(0, index + 1)));
  return above.find((each) => lstatSync(each, { throwIfNoEntry: false })?.isDirectory() === false);
}

/** It reads the repository's objects, and has no remote, so nothing that is done there reaches the repository. */
function addGit({ worktree }: Repo, root: string, commit: string | undefined): void {
  const steps = [
    ["clone", "--quiet", "--bare", "--shared", worktree.commonDir, ".git"],
    ["config", "core.bare", "false"],
    ["config", "--remove-section", "remote.origin"],
  ];
  if (commit) steps.push(["update-ref", "--no-deref", "HEAD", commit], ["read-tree", commit]);

  const options = { filtersFrom: worktree.root, env: { GIT_ALLOW_PROTOCOL: "file" } };
  for (const args of steps)
    if (askGit(root, args, options) === undefined) throw new Unfaithful(`git ${args[0]} failed in the copy`);
}

function variablesFor(mirror: Mirror, present: Scan, atHome: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const root = mirror.folder + mirror.root;
  const inherited = Object.entries(atHome).map(([name, value = ""]) => [name, moved(mirror, value)]);
  const env: NodeJS.ProcessEnv = Object.fromEntries(inherited.filter(([name = "", value]) => value !== atHome[name]));

  // An editable install in a Python outside the worktree leads to the worktree, and uv would lead it to the copy.
  const path = [...pythonSources(root, present), env.PYTHONPATH ?? atHome.PYTHONPATH].filter(Boolean).join(":");
  // Cargo would leave the earlier code in a build folder that it shares with the worktree.
  return { ...env, ...(path && { PYTHONPATH: path }), UV_NO_SYNC: "1", CARGO_TARGET_DIR: join(root, "target") };
}

/** The folders in which each Python project of a checkout may have its packages. */
export function pythonSources(root: string, present: Scan): string[] {
  const projects = present.files.paths.filter((path) => PYTHON_PROJECT.test(path)).slice(0, MAX_PYTHON_PROJECTS);
  return [...new Set(projects.map(dirname))].flatMap((each) => [join(root, each, "src"), join(root, each)]);
}
