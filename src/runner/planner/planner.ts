/** `holdstrue plan`. The planner's work is a task like any other, and its draft becomes a file and a forest. */

import { basename, extname, isAbsolute, resolve } from "node:path";
import { oneWayDigest } from "../../basis/digest.ts";
import { cleanTasks } from "../../cli/tasks/clean.ts";
import { reportForest } from "../../cli/tasks/forest.ts";
import { shownPlan } from "../../cli/tasks/plan-gate.ts";
import { assertTrusted, type Opened, openTasks, reportCard, sourceOf } from "../../cli/tasks/task.ts";
import { sourceAt } from "../../cli/terminal/input.ts";
import { currentWorktree, type Report } from "../../cli/terminal/report.ts";
import type { Source } from "../../config/cache.ts";
import { signerAt } from "../../config/device.ts";
import { MAX_YAML_BYTES } from "../../config/yaml.ts";
import { callerIn } from "../../hosts/caller.ts";
import { catalogueOf, repoOf } from "../../session/open-repo.ts";
import { hasLog, newId } from "../../tasks/chain.ts";
import { has } from "../../tasks/contract.ts";
import type { TaskDefinition } from "../../tasks/events.ts";
import { type Forest, isAtGate, loadForest } from "../../tasks/forest/forest.ts";
import { mermaidOf } from "../../tasks/forest/mermaid.ts";
import { plannerRequest } from "../../tasks/forest/request.ts";
import { createTask, loadTask } from "../../tasks/log.ts";
import { linesOf } from "../../tasks/markdown/lines.ts";
import { readRequest } from "../../tasks/markdown/read.ts";
import type { Request } from "../../tasks/request.ts";
import { statusOf, type Task } from "../../tasks/task.ts";
import { decode } from "../../text/decode.ts";
import { orUndefined } from "../../text/errors.ts";
import { counted } from "../../text/numbers.ts";
import { plain } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { draftIn } from "../../workflow/forest/draft.ts";
import { DEFAULT_WORKFLOW } from "../../workflow/forest/read.ts";
import { readText, statOf } from "../../workspace/files.ts";
import { homeFolder } from "../../workspace/home.ts";
import { checkPlace, writeWhole } from "../../workspace/user-files.ts";
import { removeEmptyBranch } from "../clean.ts";
import { slugOf, taskDefinitionOf } from "../definition.ts";
import { EXIT_CODES, holding, type RunOptions, runAlone } from "../start.ts";
import { fileName, forestFor, planFrom, plant, propose, takeEdits } from "./forest-file.ts";

export interface PlanOptions extends RunOptions {
  readonly output?: string;
  readonly workflow?: string;
  readonly check?: boolean;
}

const FORESTS_FOLDER = ".holdstrue/forests";
const PLANNING = "forest";

export async function plan(spec: string, options: PlanOptions): Promise<Report> {
  const repo = repoOf(currentWorktree());
  if (options.check) return draw(repo, spec);

  assertTrusted(repo);
  const source = sourceOf(spec, MAX_YAML_BYTES);
  const opened = openTasks(true);
  if (isForestFile(source)) {
    const forest = forestFor(opened, repo, spec);
    await holding(opened, forest.id, async () => takeEdits(opened, repo, forest));
    return atGate(opened, forest);
  }

  if (orUndefined(() => planFrom(repo, source)))
    throw new Error(`${source.name} is a forest already. Save it as a .yaml file, which is read again for your edits.`);

  const { workflow, output } = options;
  if (workflow !== undefined) catalogueOf(repo.worktree, repo.config).pin(workflow, []);
  if (output !== undefined && statOf(output)) throw new Error(`${output} is there already. Name another file.`);
  if (output !== undefined) checkPlace(resolve(output));

  const text = linesOf(source)
    .map((line) => line.text)
    .join("\n")
    .trim();
  if (text === "") throw new Error(`${source.name} is empty. Say what is to be built.`);

  const title = orUndefined(() => readRequest(source, repo.config.checks).title) ?? plain(basename(source.name), 60);
  const file =
    output === undefined ? `${FORESTS_FOLDER}/${slugOf(title) || "forest"}.yaml` : fileName(repo.worktree, output);
  return runPlanner(
    opened,
    taskFor(opened, repo, newId("t"), plannerRequest(title, text), PLANNING, { file, workflow }),
    options,
  );
}

function isForestFile({ name, bytes }: Source): boolean {
  return /\.(ya?ml|json)$/i.test(name) && /^tasks\s*:|"tasks"\s*:/m.test(decode(bytes));
}

/** All that it prints is Mermaid. */
function draw(repo: Repo, written: string): Report {
  const read = planFrom(repo, sourceAt(written, MAX_YAML_BYTES));
  const order = `${counted(read.tasks.length, "task")}, released as: ${read.tasks.map(({ name }) => name).join(", ")}`;
  return { data: { plan: read, mermaid: mermaidOf(read).join("\n") }, lines: [...mermaidOf(read), `  %% ${order}`] };
}

function atGate(opened: Opened, forest: Forest): Report {
  const { data, lines } = reportForest(opened, forest);
  return isAtGate(forest)
    ? { data, lines: [...shownPlan(opened, forest), "", ...lines], exitCode: EXIT_CODES.waiting }
    : { data, lines };
}

/** Finds it, or makes it. */
function taskFor(
  { database }: Opened,
  repo: Repo,
  id: string,
  request: Request,
  workflow: string,
  drafts?: TaskDefinition["drafts"],
): Task {
  if (hasLog(database, id)) return loadTask(database, id);

  const order = { request, workflow, base: "HEAD", checks: [], limits: {}, constraints: {}, skip: [] };
  const definition = taskDefinitionOf(repo, catalogueOf(repo.worktree, repo.config), id, order);
  return createTask(database, id, callerIn(repo.worktree), { ...definition, drafts });
}

/** Returns its card unless it has delivered. */
async function drive(opened: Opened, repo: Repo, planner: Task, options: RunOptions): Promise<Report | undefined> {
  const interrupted = await runAlone(opened, planner, options);
  if (!planner.delivery)
    return { ...reportCard(opened, planner), exitCode: interrupted ?? EXIT_CODES[statusOf(planner, false)] };

  if (cleanTasks(opened, repo, [planner]).every(({ kept }) => !kept)) removeEmptyBranch(repo, planner);
  return undefined;
}

function draftOf({ config }: Repo, { contract, reports, drafts, id }: Task) {
  const stage = contract.stages.find((each) => has(each, "forest"));
  const reading = draftIn(reports.get(stage?.name ?? ""), config.checks, drafts?.workflow);
  if ("flaw" in reading) throw new Error(`Task ${id} gave no plan that can be used: ${reading.flaw}`);

  const { text, plan } = reading.value;
  return { text, proposal: { plan, draft: { task: id, digest: oneWayDigest(text) } } };
}

/** What follows from a planner's task has an id that follows from its own, so it can be run again after any crash. */
export async function runPlanner(opened: Opened, planner: Task, options: RunOptions): Promise<Report> {
  const { database, worktree } = opened;
  const { id, request, drafts: { file = "", workflow = DEFAULT_WORKFLOW, revises } = {} } = planner;
  const repo = repoOf(worktree);
  const stopped = await drive(opened, repo, planner, options);
  if (stopped) return stopped;

  const forestId = revises ?? newId("f", id);
  if (hasLog(database, forestId)) {
    const forest = loadForest(database, forestId);
    if (revises) await holding(opened, forestId, () => redraft(opened, repo, forest, {}));
    return atGate(opened, forest);
  }

  const { text, proposal } = draftOf(repo, planner);
  if (proposal.plan.tasks.length === 1) {
    const own = readRequest({ name: "the spec", bytes: Buffer.from(request.goal) }, repo.config.checks);
    const { data, lines } = reportCard(opened, taskFor(opened, repo, newId("t", id), own, workflow));
    return { data, lines: ["The spec is small enough for one task, so it stays one.", ...lines] };
  }

  // Another device does not say what is written outside the repository.
  const isOwn = !isAbsolute(file) || planner.events[0]?.device === signerAt(homeFolder())?.device;
  const wanted = isOwn ? file : `${FORESTS_FOLDER}/${basename(file)}`;
  const path = resolve(worktree.root, wanted);
  const isFree = !statOf(path) || readText(path) === text;
  const name = isFree ? wanted : `${wanted.slice(0, wanted.length - extname(wanted).length)}-${forestId}.yaml`;
  writeWhole(resolve(worktree.root, name), text);
  return atGate(opened, plant(opened, repo, forestId, name, proposal));
}

/**
 * Has the planner answer a rejection, unless the person has made the file their own. The caller holds the forest.
 * Returns the planner's card if that has stopped short.
 */
export async function redraft(
  opened: Opened,
  repo: Repo,
  forest: Forest,
  options: RunOptions,
): Promise<Report | undefined> {
  const { draft, rejection, number } = forest.proposal ?? {};
  const path = resolve(repo.worktree.root, forest.file);
  const earlier = readText(path);
  const isUntouched = () => oneWayDigest(readText(path) ?? "") === draft?.digest;
  if (!draft || rejection === undefined || forest.cancelled || !isUntouched()) return undefined;

  const { request, drafts, words, agents } = loadTask(opened.database, draft.task);
  const again = plannerRequest(request.title, request.goal, {
    draft: earlier ?? "",
    objections: [...words, ...forest.objections],
  });
  const id = newId("t", `${forest.id} ${number} ${forest.objections.length}`);
  const planner = taskFor(opened, repo, id, again, PLANNING, { ...drafts, file: forest.file, revises: forest.id });
  const agent = Object.entries({ ...agents, ...options.agent }).filter(([part]) => /^(|plan|planner)$/.test(part));
  const stopped = await drive(opened, repo, planner, { ...options, agent: Object.fromEntries(agent) });
  if (stopped || !isUntouched()) return stopped;

  const { text, proposal } = draftOf(repo, planner);
  writeWhole(path, text);
  propose(opened, repo, forest, proposal);
  return undefined;
}
