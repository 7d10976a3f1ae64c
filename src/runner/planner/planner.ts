/** The planner's work is a task like any other, and its draft becomes a file and a forest. */

import { basename, extname, isAbsolute, resolve } from "node:path";
import { oneWayDigest } from "../../basis/digest.ts";
import type { Source } from "../../config/cache.ts";
import { signerAt } from "../../config/device.ts";
import { callerIn } from "../../hosts/caller.ts";
import { repoOf } from "../../session/open-repo.ts";
import { hasLog, newId } from "../../tasks/chain.ts";
import { has } from "../../tasks/contract.ts";
import type { TaskDefinition } from "../../tasks/events.ts";
import { type Forest, loadForest } from "../../tasks/forest/forest.ts";
import { plannerRequest } from "../../tasks/forest/request.ts";
import { createTask, loadTask } from "../../tasks/log.ts";
import { linesOf } from "../../tasks/markdown/lines.ts";
import { readRequest } from "../../tasks/markdown/read.ts";
import type { TaskRequest } from "../../tasks/request.ts";
import { checkoutsOf, knownSecrets } from "../../tasks/secrets/known.ts";
import { withoutSecrets } from "../../tasks/secrets/scan.ts";
import type { Task } from "../../tasks/task.ts";
import { orUndefined } from "../../text/errors.ts";
import { plain } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { draftIn } from "../../workflow/forest/draft.ts";
import { DEFAULT_WORKFLOW } from "../../workflow/forest/read.ts";
import { readText, statOf } from "../../workspace/files.ts";
import { homeFolder } from "../../workspace/home.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { checkPlace, writeWhole } from "../../workspace/user-files.ts";
import { removeEmptyBranch } from "../clean.ts";
import { cleanTasks } from "../clean-tasks.ts";
import { slugOf, taskDefinitionOf } from "../definition.ts";
import { catalogueOf, type Project, whileLocked } from "../project.ts";
import { runAlone, type TaskRun } from "../run-alone.ts";
import type { RunRequest } from "../start.ts";
import { fileName, newForest, planFrom, propose } from "./forest-file.ts";

/** What has come of a spec: a forest, a single task if the spec is small, or a planner that has stopped short. */
export type Planned =
  | { readonly kind: "forest"; readonly forest: Forest }
  | { readonly kind: "task"; readonly task: Task }
  | { readonly kind: "stopped"; readonly planner: TaskRun };

export interface DraftOptions {
  /** Where the forest file goes. */
  readonly output?: string;
  /** The workflow that the forest's tasks follow. */
  readonly workflow?: string;
}

const FORESTS_FOLDER = ".holdstrue/forests";
const PLANNING_WORKFLOW = "forest";

/** Makes the task that drafts a forest for a spec. Throws if the draft could not be used. */
export function newPlanner(project: Project, spec: Source, { workflow, output }: DraftOptions): Task {
  const { repo, worktree } = project;
  if (orUndefined(() => planFrom(repo, spec)))
    throw new Error(`${spec.name} is a forest already. Save it as a .yaml file, which is read again for your edits.`);

  if (workflow !== undefined) catalogueOf(worktree, repo.config).pin(workflow, []);
  if (output !== undefined && statOf(output)) throw new Error(`${output} is there already. Name another file.`);
  if (output !== undefined) checkPlace(resolve(output));

  const lines = linesOf(spec).map((line) => line.text);
  const text = lines.join("\n").trim();
  if (text === "") throw new Error(`${spec.name} is empty. Say what is to be built.`);

  const written = orUndefined(() => readRequest(spec, repo.config.checks).title) ?? plain(basename(spec.name), 60);
  const title = withoutSecrets(written, knownSecrets(checkoutsOf(worktree)));
  const file =
    output === undefined ? `${FORESTS_FOLDER}/${slugOf(title) || "forest"}.yaml` : fileName(worktree, output);
  return findOrCreate(project, newId("t"), plannerRequest(title, text), PLANNING_WORKFLOW, { file, workflow });
}

/** The ids of what a planner leads to are derived from its own, so it can be run again after any crash. */
export async function runPlanner(run: RunRequest, planner: Task): Promise<Planned> {
  const { database, repo, worktree } = run;
  const { id, request, drafts: { workflow = DEFAULT_WORKFLOW, revises } = {} } = planner;
  const stopped = await runToDraft(run, planner);
  if (stopped) return { kind: "stopped", planner: stopped };

  const forestId = revises ?? newId("f", id);
  if (hasLog(database, forestId)) {
    const forest = loadForest(database, forestId);
    if (revises) await whileLocked(run, forestId, () => redraft({ ...run, options: {} }, forest));
    return { kind: "forest", forest };
  }

  const { text, proposal } = draftOf(repo, planner);
  if (proposal.plan.tasks.length === 1) {
    const whole = readRequest({ name: "the spec", bytes: Buffer.from(request.goal) }, repo.config.checks);
    return { kind: "task", task: findOrCreate(run, newId("t", id), whole, workflow) };
  }

  const file = fileForDraft(worktree, planner, text, forestId);
  writeWhole(resolve(worktree.root, file), text);
  return { kind: "forest", forest: newForest(run, forestId, file, proposal) };
}

/** The file that the planner was to write, or one beside it if that has something else. */
function fileForDraft({ root }: Worktree, { drafts, events }: Task, text: string, forestId: string): string {
  const file = drafts?.file ?? "";
  // A task from another device may not name a file outside the repository.
  const isAllowed = !isAbsolute(file) || events[0]?.device === signerAt(homeFolder())?.device;
  const wanted = isAllowed ? file : `${FORESTS_FOLDER}/${basename(file)}`;

  const path = resolve(root, wanted);
  if (!statOf(path) || readText(path) === text) return wanted;
  return `${wanted.slice(0, wanted.length - extname(wanted).length)}-${forestId}.yaml`;
}

/**
 * Has the planner answer a rejection, unless the person has edited its draft. The caller has the forest's lock.
 * Returns the planner's run if that has stopped short.
 */
export async function redraft(run: RunRequest, forest: Forest): Promise<TaskRun | undefined> {
  const { database, repo, worktree, options } = run;
  const { draft, rejection, number } = forest.proposal ?? {};
  const path = resolve(worktree.root, forest.file);
  const earlier = readText(path) ?? "";
  const isUntouched = () => oneWayDigest(readText(path) ?? "") === draft?.digest;
  if (!draft || rejection === undefined || forest.cancelled || !isUntouched()) return undefined;

  const { request, drafts, words, agents } = loadTask(database, draft.task);
  const objections = [...words, ...forest.objections];
  const again = plannerRequest(request.title, request.goal, { draft: earlier, objections });
  const id = newId("t", `${forest.id} ${number} ${forest.objections.length}`);
  const planner = findOrCreate(run, id, again, PLANNING_WORKFLOW, { ...drafts, file: forest.file, revises: forest.id });

  const agent = planningAgents({ ...agents, ...options.agent });
  const stopped = await runToDraft({ ...run, options: { ...options, agent } }, planner);
  if (stopped || !isUntouched()) return stopped;

  const { text, proposal } = draftOf(repo, planner);
  writeWhole(path, text);
  propose(run, forest, proposal);
  return undefined;
}

/** Leaves out those for the roles and stages of the forest's tasks, which a planner does not have. */
function planningAgents(agents: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(agents).filter(([part]) => ["", "plan", "planner"].includes(part)));
}

function findOrCreate(
  { database, repo, worktree }: Project,
  id: string,
  request: TaskRequest,
  workflow: string,
  drafts?: TaskDefinition["drafts"],
): Task {
  if (hasLog(database, id)) return loadTask(database, id);

  const order = { request, workflow, base: "HEAD", checks: [], limits: {}, constraints: {}, skip: [] };
  const definition = taskDefinitionOf(repo, catalogueOf(worktree, repo.config), id, order);
  return createTask(database, id, callerIn(worktree), { ...definition, drafts });
}

/** Returns the planner's run unless it has delivered. */
async function runToDraft(run: RunRequest, planner: Task): Promise<TaskRun | undefined> {
  // The config is read again, since a person may have been at the plan's gate for a long time.
  const ended = await runAlone({ ...run, repo: repoOf(run.worktree) }, planner);
  if (!planner.delivery) return ended;

  const isKept = cleanTasks(run, [planner]).some(({ kept }) => kept);
  if (!isKept) removeEmptyBranch(run.repo, planner);
  return undefined;
}

function draftOf({ config }: Repo, { contract, reports, drafts, id }: Task) {
  const stage = contract.stages.find((each) => has(each, "forest"));
  const reading = draftIn(reports.get(stage?.name ?? ""), config.checks, drafts?.workflow);
  if ("flaw" in reading) throw new Error(`Task ${id} gave no plan that can be used: ${reading.flaw}`);

  const { text, plan } = reading.value;
  return { text, proposal: { plan, draft: { task: id, digest: oneWayDigest(text) } } };
}
