/** What a person does to a task: looks at its gate, approves, rejects or amends. None of it needs the runner. */
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { correctionNotice } from "../brief/attempt.ts";
import { suggestion } from "../config/suggestion.ts";
import type { Actor } from "../facts/fact.ts";
import type { Database } from "../store/database.ts";
import { assertAskedEarlier } from "../tasks/chain.ts";
import {
  DELIVERY,
  type FailureType,
  mainStages,
  type Option,
  PERSON,
  type Stage,
  stageNamed,
} from "../tasks/contract.ts";
import type { Correction, Gate } from "../tasks/events.ts";
import { noticePath, shownPath } from "../tasks/folder.ts";
import type { ShownGate } from "../tasks/gate.ts";
import { append, assertOpen } from "../tasks/log.ts";
import type { Task } from "../tasks/task.ts";
import { orUndefined } from "../text/errors.ts";
import { quote, withoutControls } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import type { Repo } from "../tree/repo.ts";
import { amendmentOf } from "../workflow/correction.ts";
import { failureOf } from "../workflow/failure.ts";
import { firstLapse } from "../workflow/next.ts";
import { readText } from "../workspace/files.ts";
import { storeFolder } from "../workspace/repository.ts";
import { enterWorktree, repoIn } from "./arrival.ts";
import { TaskFiles } from "./files.ts";

/** `repo` is the user's own. */
export interface Deciding {
  readonly database: Database;
  readonly task: Task;
  readonly repo: Repo;
  readonly by: Actor;
}

type OpenGate = NonNullable<Task["gate"]>;

export function gateOf(task: Task): OpenGate {
  assertOpen(task);
  if (!task.gate)
    throw new Error(`No gate of task ${task.id} is open. \`holdstrue task show ${task.id}\` says how it stands.`);
  return task.gate;
}

/** Holds the open gate against the files as they are. */
export async function lookAtGate({
  database,
  task,
  repo,
}: Omit<Deciding, "by">): Promise<ShownGate & { gate: OpenGate; files: TaskFiles }> {
  const gate = gateOf(task);
  const { worktree } = await enterWorktree(database, repo, task);
  const files = new TaskFiles(repoIn(worktree, repo, task), task.base);
  const lapsed = firstLapse(task, (basis) => files.changeTo(basis))?.cause;
  return { task, gate, diff: files.diffFrom(task.base), lapsed, files };
}

const shownIn = ({ repo, task }: Omit<Deciding, "by">) => shownPath(storeFolder(repo.worktree), task.id);

/** Remembers on this machine which gate a person has been shown. */
export function noteShown(deciding: Omit<Deciding, "by">, { number }: OpenGate): void {
  orUndefined(() => writeFileSync(shownIn(deciding), String(number)));
}

/** Whether the gate that the person last looked at has given way to another, through no word of theirs. It says so once. */
export function hasMovedOn(deciding: Deciding): boolean {
  const { task } = deciding;
  const open = gateOf(task);
  const number = Number(readText(shownIn(deciding)));
  rmSync(shownIn(deciding), { force: true });

  const isDecided = task.events.slice(number).some(({ payload }) => /^(approved|rejected|amended)$/.test(payload.type));
  const seen = task.events[number - 1]?.payload;
  return (
    seen?.type === "asked" && !isDecided && (seen.gate.tree !== open.tree || seen.gate.background !== open.background)
  );
}

/**
 * Returns what has changed since the gate opened, if anything has; then nothing is approved. With `tree`, the files
 * that the person has before them must be the same too, whether or not the gate rests on them.
 */
export async function approveGate(
  deciding: Deciding,
  seen: OpenGate,
  choice: string | undefined,
  tree?: string,
): Promise<string | undefined> {
  const { database, task, by } = deciding;
  const option = optionOf(seen, choice);
  assertAskedEarlier(task.id, task.events[seen.number - 1]);
  const { lapsed, files } = await lookAtGate(deciding);
  const change = lapsed ?? (tree && files.changeTo({ kind: "tree", tree }));
  if (change) return change;

  append(database, task, by, () => [{ type: "approved", stage: stillOpen(task, seen).stage, option }]);
  return undefined;
}

function stillOpen(task: Task, seen: OpenGate): Gate {
  if (gateOf(task).number !== seen.number)
    throw new Error(`The gate has been asked anew. Look at it again: \`holdstrue gate show ${task.id}\`.`);
  return seen;
}

function optionOf({ options, recommended }: Gate, choice = recommended): Option | undefined {
  const ids = options.map(({ id }) => id);
  if (choice === undefined && ids.length > 0)
    throw new Error(`Choose with --option. The options are ${ids.join(", ")}.`);

  const option =
    options.find(({ id }) => id === choice) ?? options.find(({ id }) => id.toLowerCase() === choice?.toLowerCase());
  if (choice !== undefined && !option)
    throw new Error(`There is no option ${quote(choice)}. ${suggestion(choice, ids, "options")}`);
  return option;
}

/** By default the work is at fault if the gate rests on it, and otherwise the design. */
export function rejectGate(
  { database, task, by }: Deciding,
  seen: OpenGate,
  written: string,
  given: FailureType | undefined,
): void {
  const reason = reasonIn(written);
  const type = given ?? (seen.basis.kind === "tree" ? "review" : "design");
  append(database, task, by, () => {
    const { stage, tree } = stillOpen(task, seen);
    const renewed = { ...task, budget: { ...task.budget, returns: new Map(), seen: new Map() } };
    const failure = failureOf(
      renewed,
      routerOf(task, stage, type),
      { type, cause: `a person rejected it: ${reason}` },
      tree,
    );
    return [
      { type: "rejected", stage, reason },
      { type: "failed", failure },
    ];
  });
}

/** What would go to a person comes from one, so it goes where the work is mended. */
function routerOf({ contract }: Task, name: string, type: FailureType): Stage {
  const stage = stageNamed(contract, name === DELIVERY ? (mainStages(contract).at(-1)?.name ?? "") : name);
  return stage.routes[type] === PERSON ? { ...stage, routes: { ...stage.routes, [type]: stage.routes.review } } : stage;
}

const MAX_WORDS = 20_000;

export const reasonIn = (written: string) =>
  wordsIn(written, "A rejection needs a reason, which the next attempt is told.");

function wordsIn(written: string, ifEmpty: string): string {
  const text = redact(withoutControls(written.replace(/\r\n?/g, "\n"))).trim();
  if (text === "") throw new Error(ifEmpty);
  if (text.length > MAX_WORDS) throw new Error(`That is more than ${MAX_WORDS} characters. Shorten it.`);
  return text;
}

export function amendTask({ database, task, repo, by }: Deciding, written: string, given: Correction["set"]): void {
  const said = Object.entries(given).map((entry) => entry.join(" = "));
  const text = wordsIn(written || said.join(", "), "Say what is to change, in words or with --set KEY=VALUE.");
  append(database, task, by, () => {
    assertOpen(task);
    const correction = amendmentOf(task, given);
    // Under the lock, so that a runner that has the event finds the notice too.
    if (task.attempt) tellAgent(storeFolder(repo.worktree), task, text, correction.set);
    return [{ type: "amended", text, ...correction }];
  });
}

/** An attempt that ends with a notice still there has not heard of the correction. */
export function tellAgent(store: string, { id }: Task, text: string, set: Correction["set"]): void {
  const path = noticePath(store, id);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, `${correctionNotice(text, set)}\n`);
}
