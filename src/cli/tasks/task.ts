import type { Limits } from "../../config/limits.ts";
import { callerIn } from "../../hosts/caller.ts";
import { cancelTask } from "../../runner/cancel.ts";
import { taskDefinitionOf } from "../../runner/definition.ts";
import { loadEach, loadForests, loadTasks } from "../../runner/load-all.ts";
import { assertTrusted, catalogueOf } from "../../runner/project.ts";
import { adviceOnSetup } from "../../runner/setup.ts";
import { repoOf } from "../../session/open-repo.ts";
import { cardData, cardLine, cardOf } from "../../tasks/card.ts";
import { newId } from "../../tasks/chain.ts";
import { has, mainStages } from "../../tasks/contract.ts";
import { forestCardData, forestCardLine, forestCardOf } from "../../tasks/forest/card.ts";
import { isSame } from "../../tasks/forest/forest.ts";
import { createTask, findTask } from "../../tasks/log.ts";
import { MAX_REQUEST_BYTES } from "../../tasks/markdown/lines.ts";
import { doubtsAbout, readRequest } from "../../tasks/markdown/read.ts";
import { evidenceReport, planPage } from "../../tasks/pages.ts";
import { secretsAround } from "../../tasks/secrets/events.ts";
import { checkoutsOf, knownSecrets } from "../../tasks/secrets/known.ts";
import { redactTexts } from "../../tasks/secrets/scan.ts";
import { requiredChecks, type Task } from "../../tasks/task.ts";
import { describeEvent, traceData, traceLines } from "../../tasks/trace.ts";
import { counted } from "../../text/numbers.ts";
import type { Repo } from "../../tree/repo.ts";
import { workflowJsonSchema } from "../../workflow/schema.ts";
import { gitOf } from "../../workspace/git-queries.ts";
import { sourceOf } from "../terminal/input.ts";
import { currentWorktree, type Report } from "../terminal/report.ts";
import { reportCard, reportPage } from "./cards.ts";
import { openTasks } from "./open.ts";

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
  const read = readRequest(sourceOf(request, MAX_REQUEST_BYTES), repo.config.checks);
  // The branch is named after it, so the log's own redaction would come too late.
  const redacted = redactTexts(read, knownSecrets(checkoutsOf(repo.worktree)));
  const order = { request: redacted, workflow, base, checks: check, limits: limit, constraints: set, skip };
  const definition = taskDefinitionOf(repo, catalogueOf(repo.worktree, repo.config), id, order);
  const opened = openTasks(true);
  const task = createTask(opened.database, id, callerIn(repo.worktree), definition);
  const { data, lines } = reportCard(opened, task);
  const remarks = [...remarksOn(task, repo, base), ...(isSame(read, redacted) ? [] : [REDACTED_REQUEST])];
  return { data: { ...data, remarks }, lines: [...lines, ...remarks] };
}

const REDACTED_REQUEST =
  "What looks like a secret in the request is now [redacted], for the agent too. If it needs that, name the variable or file that has it.";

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
  const uncommitted = base === "HEAD" ? (gitOf(worktree, deadline).survey()?.length ?? 0) : 0;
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

  return reportPage(
    data,
    options.plan ? planPage(task) : evidenceReport(task),
    secretsAround(opened.database, task.id),
  );
}

export function list({ open }: { open?: boolean }): Report {
  const opened = openTasks();
  const { database, store } = opened;
  const which = open ? "open" : "all";
  const ofTasks = loadTasks(opened, which);
  const cards = ofTasks.loaded.map((task) => cardOf(database, store, task));

  const ofForests = loadForests(opened, which);
  const forestCards = loadEach(ofForests.loaded, (forest) => forestCardOf(database, store, forest)).loaded;
  const forests = forestCards.filter(({ status }) => !open || status !== "done");

  const problem = ofTasks.problem ?? ofForests.problem;
  const lines = [...cards.toReversed().map(cardLine), ...forests.toReversed().map(forestCardLine)];
  const none = `There are no ${open ? "open " : ""}tasks. \`holdstrue task new\` makes one.`;
  return {
    data: { tasks: cards.map(cardData), forests: forests.map(forestCardData) },
    lines: lines.length > 0 || problem ? lines : [none],
    problem,
  };
}

export function cancel(id: string, { reason }: { reason?: string }): Report {
  const opened = openTasks();
  const task = findTask(opened.database, id);
  cancelTask(opened, task, reason);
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
      ...[description, file].filter(Boolean).map((line) => `  ${line}`),
    ]),
  };
}
