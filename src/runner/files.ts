import { join } from "node:path";
import { compare, type Freshness } from "../basis/compare.ts";
import { oneWayDigest } from "../basis/digest.ts";
import type { Difference } from "../basis/tree.ts";
import { leftovers } from "../evidence/checks/outputs.ts";
import type { Stage } from "../tasks/contract.ts";
import type { StoredBasis } from "../tasks/events.ts";
import { isPlanPage } from "../tasks/pages.ts";
import { listOf } from "../text/plain.ts";
import { changesSince } from "../tree/changes.ts";
import { differencesInGit, filesOfCommit } from "../tree/git-files.ts";
import { idOf } from "../tree/listings.ts";
import { selectorOf } from "../tree/patterns.ts";
import type { Repo } from "../tree/repo.ts";
import { type Scan, scan } from "../tree/scan.ts";
import { submodulesOf } from "../tree/submodules.ts";
import { checkOutChanges, writeTree } from "../tree/write.ts";
import { git } from "../workspace/git.ts";
import { keptOff } from "./kept-off.ts";
import { leftBySetup } from "./setup.ts";
import { redactDiff } from "./shown-code.ts";

const OBJECT_ID = /^[0-9a-f]{40,64}$/;

/** A task's files at one moment. */
export interface TaskWork {
  readonly present: Scan;
  /** Git's id for the work: the base, with all changes but the plan pages and `leftOut`. */
  readonly tree: string;
  /** What differs from the base. */
  readonly changed: readonly string[];
  /** What the set-up and the checks have left behind, and what else is no work though git lists it. */
  readonly leftOut: readonly string[];
}

/** Which files of a task's worktree are its work, and whether what rests on them still holds. */
export class TaskFiles {
  readonly #repo: Repo;
  readonly #base: string;
  readonly #digests = new Map<string, string>();
  readonly #differences = new Map<string, readonly Difference[]>();
  #latest: TaskWork | undefined;
  /** Equal for two looks that find the same work. */
  #key = "";

  constructor(repo: Repo, base: string) {
    this.#repo = repo;
    this.#base = base;
  }

  /** As they were at the last look. */
  get latest(): TaskWork {
    return this.#latest ?? this.look();
  }

  /** The same files may now sort otherwise into work and leftovers. */
  forget(): void {
    this.#latest = undefined;
  }

  /** `present` spares a scan, if the caller has just made one. */
  look(present = scan(this.#repo)): TaskWork {
    const submodules = submodulesOf(this.#repo.worktree.root);
    const delta = present.tree.delta.filter(([path]) => !isPlanPage(path));
    const key = JSON.stringify([idOf({ ...present.tree, delta }), present.files.sparse, ...submodules]);
    this.#latest = this.#latest && key === this.#key ? { ...this.#latest, present } : this.#workIn(present, submodules);
    this.#key = key;
    return this.#latest;
  }

  #workIn(present: Scan, submodules: ReadonlyMap<string, string>): TaskWork {
    const isNested = (path: string) => [...submodules.keys()].some((folder) => path.startsWith(`${folder}/`));
    const all = changesSince(this.#repo, this.#base, present).filter(([path]) => !isPlanPage(path) && !isNested(path));
    const tests = [
      leftovers(this.#repo, present),
      leftBySetup(this.#repo),
      keptOff(this.#repo, this.#base, all, present),
    ];
    const doubtful = all.filter((change) => tests.some((test) => test(change)));
    // What a person has committed is work, whatever made it. An agent's commits do not stay on the branch.
    const committed = new Set(doubtful.length > 0 ? this.between(this.#base, "HEAD") : []);
    const leftOut = new Set(doubtful.filter(([path]) => !committed.has(path)));
    const work = all.filter((change) => !leftOut.has(change));

    const tree = writeTree(this.#repo.worktree, this.#base, work, present, submodules);
    return { present, tree, changed: this.between(this.#base, tree), leftOut: [...leftOut].map(([path]) => path) };
  }

  /** The paths that differ between two commits or trees. */
  between(before: string, after: string): string[] {
    return this.differences(before, after).map(([path]) => path);
  }

  differences(before: string, after: string): readonly Difference[] {
    const found = this.#differencesIfKnown(before, after);
    if (!found) throw new Error(`git no longer has ${before} or ${after}, two states of the task's files.`);
    return found;
  }

  /** Git is asked once about two ids, as what they name cannot change. */
  #differencesIfKnown(before: string, after: string): readonly Difference[] | undefined {
    const key = `${before} ${after}`;
    const found = this.#differences.get(key) ?? differencesInGit(this.#repo.worktree.root, before, after);
    if (found && OBJECT_ID.test(before) && OBJECT_ID.test(after)) this.#differences.set(key, found);
    return found;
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
    this.apply(this.latest.tree, earlier);
    this.look();
  }

  /**
   * Writes and removes the files that differ between two trees, or `only` some of them. The caller has just looked.
   * Returns where the ignored files are that stood in the way.
   */
  apply(from: string, to: string, only: (path: string) => boolean = () => true): string[] {
    const changes = this.differences(from, to).filter(([path]) => only(path));
    return checkOutChanges(this.#repo.worktree, to, changes, this.latest.present);
  }

  basisOf({ basis }: Pick<Stage, "basis">): StoredBasis {
    if (basis === "tree") return { kind: "tree", tree: this.latest.tree };
    return basis.length > 0 ? { kind: "files", patterns: basis, digest: this.#digestOf(basis) } : { kind: "none" };
  }

  /** Why a milestone or approval with this basis no longer holds. Undefined if it does. */
  changeTo(basis: StoredBasis): string | undefined {
    if (basis.kind === "none") return undefined;

    const freshness = this.#compare(basis);
    if (freshness.status === "current") return undefined;
    if (freshness.status === "unknown") return "git no longer has the files that it rested on";

    if (basis.kind === "files") return `${listOf(basis.patterns.map((pattern) => pattern.replace(/^\//, "")))} changed`;

    // After a merge, the plan pages of other tasks may be all that is new.
    return `${listOf(freshness.files.filter((path) => !isPlanPage(path))) || "files"} changed`;
  }

  /** Of some files only a digest is stored, and of all of them their tree in git. */
  #compare(basis: Exclude<StoredBasis, { kind: "none" }>): Freshness {
    if (basis.kind === "files") return compare({ kind: "value", value: basis.digest }, this.#digestOf(basis.patterns));

    return compare(
      { kind: "files", tree: { base: basis.tree, delta: [] } },
      {
        tree: { base: this.latest.tree, delta: [] },
        between: (before, after) => this.#differencesIfKnown(before, after),
      },
    );
  }

  #digestOf(patterns: readonly string[]): string {
    const { tree } = this.latest;
    const key = JSON.stringify([tree, patterns]);
    const known = this.#digests.get(key);
    if (known) return known;

    const listing = filesOfCommit(this.#repo.worktree.root, tree);
    if (!listing) throw new Error(`git could not list the tree ${tree}.`);

    const isSelected = selectorOf(patterns);
    const digest = oneWayDigest(JSON.stringify([...listing].filter(([path]) => isSelected(path))));
    this.#digests.set(key, digest);
    return digest;
  }
}
