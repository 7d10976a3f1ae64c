import type { Source } from "../../config/cache.ts";
import { CONFIG_FILE } from "../../config/config.ts";
import { signerAt } from "../../config/device.ts";
import type { Limits } from "../../config/limits.ts";
import { assertPerson, callerIn } from "../../hosts/caller.ts";
import { taskDefinitionOf } from "../../runner/definition.ts";
import { notify } from "../../runner/notify.ts";
import { adviceOnSetup } from "../../runner/setup.ts";
import { catalogueOf, repoOf } from "../../session/open-repo.ts";
import { openDataDatabase } from "../../store/data-database.ts";
import type { Database } from "../../store/database.ts";
import { cardData, cardLine, cardLines, cardOf } from "../../tasks/card.ts";
import { idsOf, newId, nounOf, signWith } from "../../tasks/chain.ts";
import { has, mainStages } from "../../tasks/contract.ts";
import { forestCardData, forestCardLine, forestCardOf } from "../../tasks/forest/card.ts";
import { type Forest, loadForest } from "../../tasks/forest/forest.ts";
import { append, assertOpen, createTask, findTask, loadTask, taskIds } from "../../tasks/log.ts";
import { MAX_REQUEST_BYTES } from "../../tasks/markdown/lines.ts";
import { doubtsAbout, readRequest } from "../../tasks/markdown/read.ts";
import { evidenceReport, planPage } from "../../tasks/pages.ts";
import { isOver, requiredChecks, type Task } from "../../tasks/task.ts";
import { describeEvent, traceData, traceLines } from "../../tasks/trace.ts";
import { counted } from "../../text/numbers.ts";
import { plain, quote } from "../../text/plain.ts";
import { redact } from "../../text/secrets.ts";
import type { Repo } from "../../tree/repo.ts";
import { workflowJsonSchema } from "../../workflow/schema.ts";
import { statOf } from "../../workspace/files.ts";
import { gitOf } from "../../workspace/git-queries.ts";
import { homeFolder } from "../../workspace/home.ts";
import { storeFolder, type Worktree } from "../../workspace/repository.ts";
import { describeError } from "../../workspace/user-files.ts";
import { sourceAt } from "../terminal/input.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";

export interface Opened {
  readonly worktree: Worktree;
  readonly store: string;
  readonly database: Database;
}

export function openTasks(create = false): Opened {
  const worktree = currentWorktree();
  const store = storeFolder(worktree);
  const database = openDataDatabase(store, { create });
  signWith(database, () => signerAt(homeFolder()));
  return { worktree, store, database };
}

export function reportCard({ database, store }: Opened, task: Task): Report {
  const card = cardOf(database, store, task);
  return { data: cardData(card), lines: cardLines(card) };
}

/** Throws unless a person has trusted the config as it stands. */
export function assertTrusted({ config }: Repo): void {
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
  const repo = repoOf(currentWorktree());
  assertTrusted(repo);

  const id = newId("t");
  const read = readRequest(sourceOf(request), repo.config.checks);
  const order = { request: read, workflow, base, checks: check, limits: limit, constraints: set, skip };
  const definition = taskDefinitionOf(repo, catalogueOf(repo.worktree, repo.config), id, order);
  const opened = openTasks(true);
  const task = createTask(opened.database, id, callerIn(repo.worktree), definition);
  const { data, lines } = reportCard(opened, task);
  const remarks = remarksOn(task, repo, base);
  return { data: { ...data, remarks }, lines: [...lines, ...remarks] };
}

export function sourceOf(request: string, limit = MAX_REQUEST_BYTES): Source {
  const isFile = statOf(request) !== undefined || /^\S+\.(md|markdown|txt)$|^[./~][^\s]*\/\S+$/i.test(request);
  if (request !== "-" && !isFile) return { name: "the request", bytes: Buffer.from(request) };

  return sourceAt(request, limit);
}

const NAMES_NEEDED =
  'Features are proved by the names of tests, so a check must print those (pytest -v, vitest --reporter=verbose, go test -v) or have a "report".';

function remarksOn({ request, checks, contract }: Task, repo: Repo, base: string): string[] {
  const { worktree, deadline } = repo;
  const unchecked = request.criteria.filter((criterion) => criterion.checks.length === 0).length;
  const isAudited = mainStages(contract).some((stage) => has(stage, "criteria"));
  const required = requiredChecks({ checks });
  const advice = required.length > 0 ? adviceOnSetup(repo) : undefined;
  const judges = [
    ...(required.length > 0 ? [`the ${required.length > 1 ? "checks" : "check"} ${required.join(", ")}`] : []),
    ...(unchecked > 0 && isAudited ? [`an auditor, for ${unchecked} of its ${request.criteria.length} criteria`] : []),
  ];
  const uncommitted = base === "HEAD" ? (gitOf(worktree, deadline).survey()?.uncommitted.length ?? 0) : 0;
  return [
    ...(judges.length > 0 ? [`It is judged by ${judges.join(", and by ")}.`] : []),
    ...(unchecked > 0 && !isAudited
      ? [`No stage of "${contract.name}" judges the criteria that name no check, so you will be asked at delivery.`]
      : []),
    ...(mainStages(contract).some((stage) => has(stage, "proof")) ? [NAMES_NEEDED] : []),
    ...doubtsAbout(request),
    ...(advice ? [advice] : []),
    ...(uncommitted > 0 ? [`It begins from HEAD, without your ${counted(uncommitted, "uncommitted file")}.`] : []),
  ];
}

export interface ShowOptions {
  readonly trace?: boolean;
  readonly plan?: boolean;
  readonly report?: boolean;
}

export function show(id: string, options: ShowOptions): Report {
  const opened = openTasks();
  const task = findTask(opened.database, id);
  const { data, lines } = reportCard(opened, task);
  if (options.trace)
    return { data: { ...data, trace: traceData(task) }, lines: [...lines, "", ...traceLines(task, describeEvent)] };
  if (!options.plan && !options.report) return { data, lines };

  const markdown = options.plan ? planPage(task) : evidenceReport(task);
  return { data: { ...data, markdown }, lines: markdown.trimEnd().split("\n") };
}

/** One damaged log does not hide the others. */
function loadEach<Given, Loaded>(all: readonly Given[], load: (each: Given) => Loaded): [Loaded[], string | undefined] {
  const problems: string[] = [];
  const loaded = all.flatMap((each) => {
    try {
      return [load(each)];
    } catch (error) {
      problems.push(describeError(error));
      return [];
    }
  });
  return [loaded, problems.join(" ") || undefined];
}

/** The latest first. */
export function loadTasks({ database }: Opened, which: "open" | "all"): { tasks: Task[]; problem?: string } {
  const [tasks, problem] = loadEach(taskIds(database, which), (id) => loadTask(database, id));
  return { tasks, problem };
}

export function loadForests({ database }: Opened, which: "open" | "all"): { forests: Forest[]; problem?: string } {
  const [forests, problem] = loadEach(idsOf(database, "f", which), (id) => loadForest(database, id));
  return { forests, problem };
}

export function list({ open }: { open?: boolean }): Report {
  const opened = openTasks();
  const { database, store } = opened;
  const which = open ? "open" : "all";
  const [ofTasks, ofForests] = [loadTasks(opened, which), loadForests(opened, which)];
  const cards = ofTasks.tasks.map((task) => cardOf(database, store, task));
  const [all] = loadEach(ofForests.forests, (forest) => forestCardOf(database, store, forest));
  const forests = all.filter(({ status }) => !open || status !== "done");

  const problem = ofTasks.problem ?? ofForests.problem;
  const lines = [...cards.toReversed().map(cardLine), ...forests.toReversed().map(forestCardLine)];
  return {
    data: { tasks: cards.map(cardData), forests: forests.map(forestCardData) },
    lines: lines.length > 0 || problem ? lines : ["There are no tasks. `holdstrue task new` makes one."],
    problem,
  };
}

export function cancellation(worktree: Worktree, id: string, reason: string | undefined) {
  const by = callerIn(worktree);
  if (process.env.HOLDSTRUE_TASK) assertPerson(by, `cancel ${nounOf(id)} ${quote(id)}`);
  return { by, payload: { type: "cancelled" as const, reason: reason && plain(redact(reason), 1000) } };
}

export function cancelTask({ database, worktree }: Opened, task: Task, reason: string | undefined): void {
  const { by, payload } = cancellation(worktree, task.id, reason);
  append(database, task, by, () => (isOver(task) ? [] : [payload]));
}

export function cancel(id: string, { reason }: { reason?: string }): Report {
  const opened = openTasks();
  const task = findTask(opened.database, id);
  const wasOver = isOver(task);
  cancelTask(opened, task, reason);
  if (!task.cancelled) assertOpen(task);
  if (!wasOver) notify(opened.database, repoOf(opened.worktree), task.id, "ended");
  return reportCard(opened, task);
}

export function workflows({ schema }: { schema?: boolean }): Report {
  if (schema) return { data: workflowJsonSchema(), lines: JSON.stringify(workflowJsonSchema(), null, 2).split("\n") };

  const { worktree, config } = repoOf(currentWorktree());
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
