import { rmSync } from "node:fs";
import { join } from "node:path";
import { oneWayDigest } from "../basis/digest.ts";
import { leftovers } from "../evidence/checks/outputs.ts";
import { changesSince } from "../evidence/findings/past.ts";
import type { Stage } from "../tasks/contract.ts";
import type { StoredBasis } from "../tasks/events.ts";
import { isPlanPage } from "../tasks/pages.ts";
import { orUndefined } from "../text/errors.ts";
import { listOf } from "../text/plain.ts";
import { displace } from "../tree/displace.ts";
import { idOf } from "../tree/listings.ts";
import { selectorOf } from "../tree/patterns.ts";
import { asking, type Repo } from "../tree/repo.ts";
import { type Scan, scan } from "../tree/scan.ts";
import { linksIn, submodulesOf } from "../tree/submodules.ts";
import { git } from "../workspace/git.ts";
import { listingOf, onDisk } from "../workspace/objects.ts";
import { changedBetween } from "./git.ts";
import { leftBySetup } from "./setup.ts";
import { redactDiff } from "./shown-code.ts";

const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** A task's files at one moment. */
export interface Snapshot {
  readonly present: Scan;
  /** Git's id for the work: the base, with all changes but the plan pages and `leftOut`. */
  readonly tree: string;
  /** What differs from the base. */
  readonly changed: readonly string[];
  readonly leftOut: readonly string[];
}

/** The files of a task's worktree, as trees in git. Our own hashes say what has changed, and never git's index. */
export class TaskFiles {
  readonly #repo: Repo;
  readonly #base: string;
  readonly #digests = new Map<string, string>();
  readonly #differences = new Map<string, readonly string[]>();
  #latest: Snapshot | undefined;
  /** Equal for two looks that find the same. */
  #key = "";

  constructor(repo: Repo, base: string) {
    this.#repo = repo;
    this.#base = base;
  }

  /** As they were at the last look. */
  get latest(): Snapshot {
    return this.#latest ?? this.look();
  }

  /** The same files may now sort otherwise into work and leftovers. */
  forget(): void {
    this.#latest = undefined;
  }

  look(): Snapshot {
    const present = scan(this.#repo);
    const submodules = submodulesOf(this.#repo.worktree.root);
    const key = JSON.stringify([idOf(present.tree), ...submodules]);
    this.#latest =
      this.#latest && key === this.#key ? { ...this.#latest, present } : this.#snapshotOf(present, submodules);
    this.#key = key;
    return this.#latest;
  }

  #snapshotOf(present: Scan, submodules: ReadonlyMap<string, string>): Snapshot {
    const isNested = (path: string) => [...submodules.keys()].some((folder) => path.startsWith(`${folder}/`));
    const all = changesSince(this.#repo, this.#base, present).filter(([path]) => !isPlanPage(path) && !isNested(path));
    const tests = [leftovers(this.#repo, present), leftBySetup(this.#repo)];
    const leftOut = new Set(all.filter((change) => tests.some((test) => test(change))));
    const work = all.filter((change) => !leftOut.has(change));
    const gone = work.flatMap(([path, , hash]) => (hash === "" ? path : []));
    const written = work.flatMap(([path, , hash]) => (hash === "" ? [] : path));

    const tree = this.withIndex(this.#base, (inIndex) => {
      const update = (paths: readonly string[], ...flags: string[]) =>
        paths.length > 0 && inIndex(["update-index", ...flags, "-z", "--stdin"], pathList(paths));
      const linked = work.some(([path]) => path === ".gitmodules")
        ? linksIn(inIndex(["ls-files", "-z", "--stage"]))
        : [];
      update([...gone, ...[...linked].flatMap(([path]) => (submodules.has(path) ? [] : path))], "--force-remove");
      update(written, "--add", "--remove", "--replace");
      for (const [path, commit] of submodules)
        inIndex(["update-index", "--add", "--replace", "--cacheinfo", "160000", commit, path]);
      return inIndex(["write-tree"]);
    });
    return { present, tree, changed: this.between(this.#base, tree), leftOut: [...leftOut].map(([path]) => path) };
  }

  /** Lets `work` run git on an index of its own, which starts as `tree`. */
  withIndex<Result>(
    tree: string,
    work: (inIndex: (args: readonly string[], input?: Buffer) => string) => Result,
  ): Result {
    const { root, gitDir } = this.#repo.worktree;
    const env = { GIT_INDEX_FILE: join(gitDir, `holdstrue-index-${process.pid}`) };
    try {
      git(root, ["read-tree", tree], { env });
      return work((args, input) => git(root, args, { env, input }));
    } finally {
      rmSync(env.GIT_INDEX_FILE, { force: true });
    }
  }

  /** Git is asked once about two ids, as what they name cannot change. */
  between(before: string, after: string, filter?: string): string[] {
    const key = `${before} ${after} ${filter}`;
    const changed = this.#differences.get(key) ?? changedBetween(this.#repo.worktree.root, before, after, filter);
    if (OBJECT_ID.test(before) && OBJECT_ID.test(after)) this.#differences.set(key, changed);
    return [...changed];
  }

  /** The work against a commit or tree, redacted. */
  diffFrom(earlier: string): string {
    const flags = ["-r", "-p", "--find-renames", "--no-ext-diff", "--no-textconv"];
    const { gitDir } = this.#repo.worktree;
    // Away from the worktree and its index, where the agent's .gitattributes could pass any file off as binary.
    const env = { GIT_DIR: gitDir, GIT_WORK_TREE: gitDir, GIT_INDEX_FILE: join(gitDir, "holdstrue-no-index") };
    return redactDiff(git(gitDir, ["diff-tree", ...flags, earlier, this.latest.tree], { env }));
  }

  /** Makes the work as it is in an earlier tree. The caller has kept what this undoes. */
  restore(earlier: string): void {
    this.turn(this.latest.tree, earlier);
    this.look();
  }

  /**
   * Writes and removes the files that differ between two trees, or `only` some of them. The caller has just looked.
   * Returns where the ignored files are that stood in the way.
   */
  turn(from: string, to: string, only: (path: string) => boolean = () => true): string[] {
    const { root } = this.#repo.worktree;
    const paths = (filter: string) => this.between(from, to, filter).filter(only);
    for (const path of paths("D")) orUndefined(() => rmSync(onDisk(root, path)));

    const [listing, submodules] = [this.latest.present.listing(), submodulesOf(root)];
    const displaced = displace(
      root,
      paths("A").filter((path) => !listing.has(path) && !submodules.has(path)),
    );
    this.withIndex(to, (inIndex) => inIndex(["checkout-index", "--force", "-z", "--stdin"], pathList(paths("AMT"))));
    return displaced;
  }

  /** These files count as work from now on, even where git would ignore them. */
  track(paths: readonly string[]): void {
    if (paths.length > 0)
      git(this.#repo.worktree.root, ["update-index", "--add", "--remove", "-z", "--stdin"], { input: pathList(paths) });
  }

  basisOf({ basis }: Pick<Stage, "basis">): StoredBasis {
    if (basis === "tree") return { kind: "tree", tree: this.latest.tree };
    return basis.length > 0 ? { kind: "files", patterns: basis, digest: this.#digestOf(basis) } : { kind: "none" };
  }

  /** What has changed of a basis, if anything has. */
  changeTo(basis: StoredBasis): string | undefined {
    if (basis.kind === "files")
      return basis.digest === this.#digestOf(basis.patterns)
        ? undefined
        : `${listOf(basis.patterns.map((each) => each.replace(/^\//, "")))} changed`;
    if (basis.kind === "none" || basis.tree === this.latest.tree) return undefined;

    try {
      return `${listOf(this.between(basis.tree, this.latest.tree).filter((path) => !isPlanPage(path))) || "files"} changed`;
    } catch {
      // Git has collected the earlier tree.
      return "files changed";
    }
  }

  #digestOf(patterns: readonly string[]): string {
    const { tree } = this.latest;
    const key = JSON.stringify([tree, patterns]);
    const known = this.#digests.get(key);
    if (known) return known;

    const listing = listingOf(tree, asking(this.#repo));
    if (!listing) throw new Error(`git could not list the tree ${tree}.`);

    const isSelected = selectorOf(patterns);
    const digest = oneWayDigest(JSON.stringify([...listing].filter(([path]) => isSelected(path))));
    this.#digests.set(key, digest);
    return digest;
  }
}

function pathList(paths: readonly string[]): Buffer {
  return Buffer.concat(paths.flatMap((path) => [Buffer.from(onDisk("", path)).subarray(1), Buffer.alloc(1)]));
}
