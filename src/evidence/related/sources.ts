/** Reads what the ranking goes by: the change, and as much of the code around it as is quick to read. */
import { posix } from "node:path";
import type { Hashed, Tree } from "../../basis/tree.ts";
import { decode } from "../../text/decode.ts";
import { earlierTexts, filesOnDisk, type ProjectFiles } from "../../tree/content.ts";
import { changesBetween } from "../../tree/listings.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { readBlobs } from "../../workspace/git-blobs.ts";
import { isTestPath } from "../test-source/paths.ts";
import type { EditedFile } from "./change.ts";
import { moduleName } from "./definitions.ts";
import type { SourceText } from "./words.ts";

export interface NearbyCode {
  /** The edited files, the tests, and the other files in their languages, the nearest to the change first. */
  readonly sources: readonly SourceText[];
  readonly tests: readonly string[];
  readonly edits: readonly EditedFile[];
  /** Whether the change has code in a language of the tests. */
  readonly hasCode: boolean;
}

export interface ChangedFiles {
  readonly changed: readonly string[];
  /** The files before the change. */
  readonly before: Tree;
  readonly present: Scan;
}

/** Past these, only a file that looks like a test is asked about. */
const MAX_PATHS = 20_000;
const MAX_EDITS = 200;
/** For the tests, and as much again for the other code and for the text before the change. */
const MAX_FILES = 1500;
const MAX_LENGTH = 6_000_000;
/** A longer file is generated, and counts by its path alone. */
const MAX_FILE_LENGTH = 500_000;

const JAVASCRIPT = /^\.([cm]?[jt]sx?|vue|svelte|astro)$/;

/** Equal for files that can call each other. */
function languageOf(path: string): string {
  const extension = posix.extname(path);
  return JAVASCRIPT.test(extension) ? ".js" : extension;
}

export function readNearbyCode(repo: Repo, files: ChangedFiles, isTest: (path: string) => boolean): NearbyCode {
  const { changed, present } = files;
  const paths = nearestFirst(present.files.paths, changed)
    .filter((path, index) => index < MAX_PATHS || isTestPath(path))
    .filter((path) => present.hashOf(path) !== "");
  const tests = new Set<string>();
  for (const path of paths) if (tests.size < MAX_FILES && isTest(path)) tests.add(path);

  const languages = new Set([...tests].map(languageOf));
  const isCode = (path: string) => languages.has(languageOf(path));
  const code = paths.filter((path) => isCode(path) && !tests.has(path)).slice(0, MAX_FILES);
  const edits = editsOf(repo, files, isCode);
  const disk = filesOnDisk(repo.worktree.root);

  // A file that has gone, or holds data, is there for those that import it.
  const texts = new Map([
    ...edits.map(({ path }) => [path, ""] as const),
    ...read(code, disk.read),
    ...read([...tests], disk.read),
  ]);
  const sources = [...new Set([...edits.map(({ path }) => path), ...paths])].flatMap((path) => {
    const text = texts.get(path);
    return text === undefined ? [] : { path, text };
  });
  return { sources, tests: [...tests], edits, hasCode: changed.some(isCode) };
}

/** A tree of tests often repeats the names of the code's folders and files, so a shared name counts at any depth. */
function nearestFirst(paths: readonly string[], changed: readonly string[]): string[] {
  const edited = new Set(changed);
  const names = new Set(changed.flatMap((path) => [...path.split("/").slice(0, -1), moduleName(path)]));
  const nearnessOf = (path: string) =>
    path.split(/\/(?:test_)?|(?:_test)?\.[^/]*$/).filter((name) => names.has(name)).length;
  return paths
    .map((path) => ({ path, nearness: edited.has(path) ? Number.MAX_SAFE_INTEGER : nearnessOf(path) }))
    .sort((a, b) => b.nearness - a.nearness)
    .map(({ path }) => path);
}

/** A file that there is no room for has no text. */
function read(paths: readonly string[], textOf: ProjectFiles["read"]): [path: string, text: string][] {
  let room = MAX_LENGTH;
  return paths.map((path) => {
    const text = room > 0 ? (textOf(path) ?? "") : "";
    if (text.length > MAX_FILE_LENGTH) return [path, ""];

    room -= text.length;
    return [path, text];
  });
}

/** Of a large change, the code comes first. Only its earlier text is of use. */
function editsOf(
  repo: Repo,
  { changed, before, present }: ChangedFiles,
  isCode: (path: string) => boolean,
): EditedFile[] {
  const code = changed.filter(isCode).slice(0, MAX_EDITS);
  const differences = changesBetween(repo.evidenceStore, before, present.tree) ?? [];
  const hashes = new Map(differences.map(([path, hash]) => [path, hash]));
  const earlier = code.map((path): Hashed => [path, hashes.get(path) ?? ""]).filter(([, hash]) => hash !== "");
  const texts = new Map(readEarlier(repo, earlier));

  const paths = [...code, ...changed.filter((path) => !isCode(path))].slice(0, MAX_EDITS);
  return paths.map((path) => ({ path, before: texts.get(path) ?? "" }));
}

/** Git does not have what an earlier turn left uncommitted. The committed text then stands in, or all would look new. */
function readEarlier(repo: Repo, files: readonly Hashed[]): [path: string, text: string][] {
  const paths = files.map(([path]) => path);
  const texts = new Map(earlierTexts(repo, files).map((text, index) => [paths[index], text]));

  const wanted = paths.filter((path) => texts.get(path) === undefined).map((path) => ({ name: `HEAD:${path}`, path }));
  for (const [index, blob] of readBlobs(repo.worktree, wanted, repo.deadline).entries())
    if (blob.status === "read") texts.set(wanted[index]?.path, decode(blob.bytes));
  return read(paths, (path) => texts.get(path));
}
