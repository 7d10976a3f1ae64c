/** A forest's integration branch. Its log says where that is, and the ref in git follows. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../../store/database.ts";
import type { PinnedCheck } from "../../tasks/events.ts";
import { extendForest, type Forest, refreshForest, tipsOf } from "../../tasks/forest/forest.ts";
import { contractsOf } from "../../tasks/forest/plan.ts";
import { lockTask } from "../../tasks/lock.ts";
import type { Task } from "../../tasks/task.ts";
import { plain } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import { selectorOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import { git } from "../../workspace/git.ts";
import { storeFolder } from "../../workspace/repository.ts";
import { commitTree } from "../commit.ts";
import { branchAt, changedBetween, checkedOut } from "../git.ts";
import { pinChecks } from "../pins.ts";

/** What has joined the integration branch since a task last had it. */
export interface Arrivals {
  readonly tip: string;
  /** Of the tasks. */
  readonly names: readonly string[];
  /** The files of shared contracts that have changed, and those of them that the task rests on. */
  readonly shared: readonly string[];
  readonly rested: readonly string[];
}

/** The sign of a failure that is due to an `obstacle`. */
export const IN_THE_WAY = "integration branch";

const TURN_POLL_MS = 200;

export class Integration {
  readonly forest: Forest;
  readonly #database: Database;
  readonly #repo: Repo;
  readonly #changes = new Map<string, { readonly tip: string; readonly paths: readonly string[] }>();
  /** Ends when all in this process that have asked for a turn have had it. */
  #queue: Promise<void> = Promise.resolve();

  /** `repo` is the user's own. */
  constructor(database: Database, repo: Repo, forest: Forest) {
    this.#database = database;
    this.#repo = repo;
    this.forest = forest;
  }

  get tip(): string {
    refreshForest(this.#database, this.forest);
    const tip = tipsOf(this.forest).at(-1);
    if (tip === undefined) throw new Error(`Forest ${this.forest.id} has not begun. Run it first.`);
    return tip;
  }

  /** One that was begun on the side of a fork that was given up is not. */
  assertMember({ id, base, forest, delivery, cancelled }: Task): void {
    const isMember = this.forest.begun.get(forest?.name ?? "")?.task === id && tipsOf(this.forest).includes(base);
    if (!delivery && !cancelled && !isMember)
      throw new Error(
        `Task ${id} is no longer part of forest ${this.forest.id}. \`holdstrue task cancel ${id}\` ends it.`,
      );
  }

  arrivalsFor(task: Task): Arrivals {
    const { tip, forest } = this;
    const { approved: plan, joined } = forest;
    const names = [...joined.keys()].slice(tipsOf(forest).indexOf(task.base));
    if (!plan || tip === task.base) return { tip, names, shared: [], rested: [] };

    const reached = new Set([...task.milestones.values()].flatMap(({ impact }) => impact?.contracts ?? []));
    const own = contractsOf(plan, task.forest?.name ?? "");
    const [ofAny, ofOwn] = [plan.contracts, own].map((all) => all.map(({ patterns }) => selectorOf(patterns)));
    const changed = plan.contracts.length + reached.size > 0 ? this.#changedSince(task.base, tip) : [];
    const among = (tests = ofAny) => changed.filter((path) => reached.has(path) || tests?.some((test) => test(path)));
    return { tip, names, shared: among(ofAny), rested: among(ofOwn) };
  }

  #changedSince(base: string, tip: string): readonly string[] {
    const known = this.#changes.get(base);
    const paths = known?.tip === tip ? known.paths : changedBetween(this.#repo.worktree.root, base, tip);
    this.#changes.set(base, { tip, paths });
    return paths;
  }

  /** A task must not break what proved another or will judge the next, so those checks judge it too. */
  checksFor({ request, contract, checks }: Pick<Task, "request" | "contract" | "checks">): PinnedCheck[] {
    const { config } = this.#repo;
    const { approved, joined } = this.forest;
    const criteria = (approved?.tasks ?? []).flatMap((each) => (joined.has(each.name) ? each.criteria : []));
    const general = config.checks.flatMap(({ name, when }) => (when === "manual" ? [] : name));
    const names = new Set([...general, ...criteria.flatMap((criterion) => criterion.checks)]);
    const added = config.checks.flatMap(({ name }) =>
      names.has(name) && !checks.some((check) => check.name === name) ? name : [],
    );
    const pins = added.length > 0 ? pinChecks(config, { request, contract }, added) : [];
    return [...checks, ...pins.filter(({ name }) => added.includes(name))].map((check) =>
      names.has(check.name) ? { ...check, required: true } : check,
    );
  }

  /** Waits until no other task is joining, in any process. Returns what ends the turn, unless `signal` aborted first. */
  async takeTurn(signal: AbortSignal): Promise<(() => void) | undefined> {
    const ahead = this.#queue;
    let leave = () => {};
    const left = new Promise<void>((resolve) => {
      leave = resolve;
    });
    this.#queue = ahead.then(() => left);

    let release: (() => void) | undefined;
    try {
      await untilOr(ahead, signal);
      while (!signal.aborted && !release) {
        release = lockTask(storeFolder(this.#repo.worktree), `${this.forest.id}-turn`, 0);
        if (!release) await sleep(TURN_POLL_MS);
      }
    } finally {
      if (!release) leave();
    }
    return (
      release &&
      (() => {
        leave();
        release();
      })
    );
  }

  /** What keeps the ref from moving, if anything does. The tip may be ahead of it, after a crash. */
  obstacle({ at, checkedOutIn } = branchAt(this.#repo.worktree.root, this.forest.branch)): string | undefined {
    const { tip, forest } = this;
    const { branch } = forest;
    if (at !== undefined && !tipsOf(forest).includes(at))
      return `${branch} has commits that no task brought. Keep them on another branch, and put it back: \`git branch -f ${branch} ${tip.slice(0, 12)}\``;

    return checkedOutIn && checkedOut(branch, checkedOutIn);
  }

  /** Brings the ref up to the log, unless something is in its way. */
  moveRef(): void {
    const { tip, forest } = this;
    const found = branchAt(this.#repo.worktree.root, forest.branch);
    const { at } = found;
    if (at === tip || this.obstacle(found)) return;
    git(this.#repo.worktree.root, [
      "update-ref",
      "-m",
      "holdstrue: joined",
      `refs/heads/${forest.branch}`,
      tip,
      at ?? "",
    ]);
  }

  /** Finds or makes the commit by which a task joins. What it returns logs that, inside the transaction that delivers the task. */
  prepareJoin({ id, base, forest, request }: Task, delivered: string): () => void {
    const name = forest?.name ?? "";
    const message = `${plain(redact(`Join ${name}: ${request.title}`), 72)}\n\nHoldstrue-Task: ${id}\n`;
    const { root } = this.#repo.worktree;
    // A person's commits on the task's branch have not each passed the checks, so they stay off the first-parent line.
    const isSingle = git(root, ["rev-list", "--parents", "-1", delivered]) === `${delivered} ${base}`;
    const commit = isSingle ? delivered : commitTree(root, `${delivered}^{tree}`, [base, delivered], message);
    return () =>
      extendForest(this.#database, this.forest, { kind: "runner" }, () => {
        if (this.tip !== base) throw new Error(`${this.forest.branch} moved while task ${id} joined it. Run it again.`);
        return [{ type: "joined", name, task: id, commit }];
      });
  }
}

function untilOr(promise: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = () => {
      signal.removeEventListener("abort", end);
      resolve();
    };
    if (signal.aborted) return resolve();

    signal.addEventListener("abort", end);
    promise.then(end);
  });
}
