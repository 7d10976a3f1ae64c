import { readFileSync } from "node:fs";
import { counted, plain, quote } from "../basis/plain.ts";
import { redact } from "../basis/secrets.ts";
import type { Source } from "../config/cache.ts";
import { CONFIG_FILE } from "../config/config.ts";
import type { Limits } from "../config/limits.ts";
import type { Site } from "../evidence/site.ts";
import { charterOf } from "../runner/charter.ts";
import { openDataDatabase } from "../store/data-database.ts";
import type { Database } from "../store/database.ts";
import { cardData, cardLine, cardLines, cardOf } from "../tasks/card.ts";
import { has, mainStages } from "../tasks/contract.ts";
import { append, assertOpen, createTask, findTask, loadTask, newTaskId, taskIds } from "../tasks/log.ts";
import { doubtsAbout } from "../tasks/markdown/read.ts";
import { evidenceReport, planPage } from "../tasks/pages.ts";
import type { Task } from "../tasks/task.ts";
import { traceData, traceLines } from "../tasks/trace.ts";
import { workflowJsonSchema } from "../workflow/schema.ts";
import { gitOf } from "../workspace/git.ts";
import { statOf, storeFolder, type Worktree } from "../workspace/repository.ts";
import { assertPerson, callerIn } from "./caller.ts";
import { catalogueOf, siteOf } from "./config.ts";
import { describeError } from "./files.ts";
import { currentWorktree, type Report } from "./report.ts";

export interface Opened {
  readonly worktree: Worktree;
  readonly store: string;
  readonly database: Database;
}

export function openTasks(create = false): Opened {
  const worktree = currentWorktree();
  const store = storeFolder(worktree);
  return { worktree, store, database: openDataDatabase(store, { create }) };
}

export function reportCard({ database, store }: Opened, task: Task): Report {
  const card = cardOf(database, store, task);
  return { data: cardData(card), lines: cardLines(card) };
}

/** Throws unless a person has trusted the config as it stands. */
export function assertTrusted({ config }: Site): void {
  if (config.problem) throw new Error(config.problem);
  if (!config.trusted && (config.everTrusted || config.checks.length > 0))
    throw new Error(`${CONFIG_FILE} is not trusted as it stands. Read it, then run \`holdstrue trust\`.`);
}

export interface NewOptions {
  readonly workflow: string;
  readonly base: string;
  readonly check?: readonly string[];
  readonly limit?: Partial<Limits>;
  readonly set?: Readonly<Record<string, string>>;
  readonly skip?: readonly string[];
}

export function create(
  request: string,
  { workflow, base, check = [], limit = {}, set = {}, skip = [] }: NewOptions,
): Report {
  const site = siteOf(currentWorktree());
  assertTrusted(site);

  const id = newTaskId();
  const order = { source: sourceOf(request), workflow, base, checks: check, limits: limit, constraints: set, skip };
  const charter = charterOf(site, catalogueOf(site.worktree, site.config), id, order);
  const opened = openTasks(true);
  const task = createTask(opened.database, id, callerIn(site.worktree), charter);
  const { data, lines } = reportCard(opened, task);
  const remarks = remarksOn(task, site, base);
  return { data: { ...data, remarks }, lines: [...lines, ...remarks] };
}

function sourceOf(request: string): Source {
  const isFile = statOf(request) !== undefined || /^\S+\.(md|markdown|txt)$|^[./~][^\s]*\/\S+$/i.test(request);
  if (request !== "-" && !isFile) return { name: "the request", bytes: Buffer.from(request) };

  const name = request === "-" ? "stdin" : request;
  try {
    return { name, bytes: readFileSync(request === "-" ? 0 : request) };
  } catch (cause) {
    throw new Error(describeError(cause, name), { cause });
  }
}

const NAMES_NEEDED =
  'Features are proved by the names of tests, so a check must print those (pytest -v, vitest --reporter=verbose, go test -v) or have a "report".';

function remarksOn({ request, checks, contract }: Task, { worktree, deadline }: Site, base: string): string[] {
  const unchecked = request.criteria.filter((criterion) => criterion.checks.length === 0).length;
  const isAudited = mainStages(contract).some((stage) => has(stage, "criteria"));
  const judges = [
    ...checks.flatMap(({ name, required }) => (required ? `the check ${name}` : [])),
    ...(unchecked > 0 && isAudited ? [`an auditor, for ${unchecked} of its ${request.criteria.length} criteria`] : []),
  ];
  const uncommitted = base === "HEAD" ? (gitOf(worktree, deadline).survey()?.uncommitted.length ?? 0) : 0;
  return [
    ...(judges.length > 0 ? [`It is judged by ${judges.join(", ")}.`] : []),
    ...(unchecked > 0 && !isAudited
      ? [`No stage of "${contract.name}" judges the criteria that name no check, so you will be asked at delivery.`]
      : []),
    ...(mainStages(contract).some((stage) => has(stage, "proof")) ? [NAMES_NEEDED] : []),
    ...doubtsAbout(request),
    ...(uncommitted > 0 ? [`It begins from HEAD, without your ${counted(uncommitted, "uncommitted file")}.`] : []),
  ];
}

export function show(id: string, options: { trace?: boolean; plan?: boolean; report?: boolean }): Report {
  const opened = openTasks();
  const task = findTask(opened.database, id);
  const { data, lines } = reportCard(opened, task);
  if (options.trace) return { data: { ...data, trace: traceData(task) }, lines: [...lines, "", ...traceLines(task)] };
  if (!options.plan && !options.report) return { data, lines };

  const markdown = options.plan ? planPage(task) : evidenceReport(task);
  return { data: { ...data, markdown }, lines: markdown.trimEnd().split("\n") };
}

/** The latest first. One damaged log does not hide the others. */
export function loadTasks({ database }: Opened, which: "open" | "all"): { tasks: Task[]; problem?: string } {
  const problems: string[] = [];
  const tasks = taskIds(database, which).flatMap((id) => {
    try {
      return loadTask(database, id);
    } catch (error) {
      problems.push(describeError(error));
      return [];
    }
  });
  return { tasks, problem: problems.join(" ") || undefined };
}

export function list({ open }: { open?: boolean }): Report {
  const opened = openTasks();
  const { tasks, problem } = loadTasks(opened, open ? "open" : "all");
  const cards = tasks.map((task) => cardOf(opened.database, opened.store, task));
  const lines =
    cards.length > 0 || problem
      ? cards.toReversed().map(cardLine)
      : ["There are no tasks. `holdstrue task new` makes one."];
  return { data: { tasks: cards.map(cardData) }, lines, problem };
}

export function cancel(id: string, { reason }: { reason?: string }): Report {
  const opened = openTasks();
  const { database, worktree } = opened;
  const task = findTask(database, id);
  const caller = callerIn(worktree);
  if (process.env.HOLDSTRUE_TASK) assertPerson(caller, `cancel task ${quote(task.id)}`);

  append(database, task, caller, () => {
    if (task.cancelled) return [];

    assertOpen(task);
    return [{ type: "cancelled", reason: reason && plain(redact(reason), 1000) }];
  });
  return reportCard(opened, task);
}

export function workflows({ schema }: { schema?: boolean }): Report {
  if (schema) return { data: workflowJsonSchema(), lines: JSON.stringify(workflowJsonSchema(), null, 2).split("\n") };

  const { worktree, config } = siteOf(currentWorktree());
  if (config.problem) throw new Error(config.problem);

  const catalogue = catalogueOf(worktree, config);
  const all = catalogue.names.map((name) => {
    const { contract, source } = catalogue.read(name);
    return {
      name,
      description: contract.description,
      file: source.name,
      stages: mainStages(contract).map((stage) => stage.name),
    };
  });
  return {
    data: { workflows: all },
    lines: all.flatMap(({ name, description, file, stages }) => [
      `${name}: ${stages.join(", ")}`,
      ...[description, file].flatMap((line) => (line ? `  ${line}` : [])),
    ]),
  };
}
