import { type Command, InvalidArgumentError, Option } from "commander";
import type { Limits } from "../../config/limits.ts";
import { limitsIn, limitsSchema, readLimit } from "../../config/limits-schema.ts";
import { suggestion } from "../../config/suggestion.ts";
import { type FailureType, REJECTION_TYPES } from "../../tasks/contract.ts";
import { constraint, positive, repeated } from "../arguments.ts";
import type { SyncOptions } from "../machines/sync.ts";
import type { WorkerOptions } from "../machines/worker.ts";
import { reporting } from "../terminal/report.ts";
import type { PlanOptions } from "./plan.ts";
import type { RunCommandOptions } from "./run.ts";
import type { NewOptions, ShowOptions } from "./task.ts";

const NAMESPACE = 'Temporal\'s namespace (default: that of its own settings, or "default")';
const QUEUE = "Temporal's task queue (default: one named after the project's first commit)";

function seconds(value: string): number {
  if (!/^\d{1,4}(\.\d+)?$/.test(value) || Number(value) < 0.1)
    throw new InvalidArgumentError("It must be a number of seconds from 0.1 to 9999");
  return Number(value);
}

/** The code for tasks is loaded only here, so that the other commands do not wait for it. */
const tasks = () => import("./task.ts");
const gates = () => import("./gate.ts");
const forests = () => import("./forest.ts");
const planGates = () => import("./plan-gate.ts");
const isForest = async (id: string) => (await import("../../runner/planner/forest-file.ts")).namesForest(id);

export function addTaskCommands(root: Command): void {
  const task = root.command("task").description("make tasks, and see how they stand");

  reporting<NewOptions>(
    task
      .command("new")
      .description("make a task from a request")
      .argument("<request>", "a Markdown file, - for stdin, or the text itself")
      .option("--workflow <name>", "the workflow that it follows", "fix")
      .option("--base <commit>", "where its branch begins", "HEAD")
      .option("--check <name>", "a check that judges it; may be repeated (default: all but the manual ones)", repeated)
      .option("--limit <key=value>", "such as attempts=3, cost=20 or lifespan=24h; may be repeated", limit)
      .option("--set <key=value>", "a constraint; may be repeated", constraint)
      .option("--skip <step>", "an optional step of the workflow to switch off; may be repeated", repeated),
    async ([request = ""], options) => (await tasks()).create(request, options),
  );
  reporting<ShowOptions>(
    task
      .command("show <id>")
      .description("a task's or a forest's card")
      .addOption(new Option("--trace", "add what happened, and why").conflicts(["plan", "report"]))
      .addOption(new Option("--plan", "print its plan page").conflicts("report"))
      .option("--report", "print its evidence, for a pull request"),
    async ([id = ""], options) =>
      (await isForest(id)) ? (await forests()).show(id, options) : (await tasks()).show(id, options),
  );
  reporting<{ open?: boolean }>(
    task
      .command("list")
      .description("the tasks, one to a line")
      .option("--open", "leave out those that are done or cancelled"),
    async (_, options) => (await tasks()).list(options),
  );
  reporting<{ set?: Record<string, string> }>(
    task
      .command("amend <id> [text]")
      .description("correct a task in flight")
      .option("--set <key=value>", "reopen just the stages that use this constraint; may be repeated", constraint),
    async ([id = "", text = ""], options) => {
      if (await isForest(id)) throw new Error("That is a forest. Edit its file, or amend one of its tasks.");
      return (await gates()).amend(id, text, options);
    },
  );
  reporting<{ reason?: string }>(
    task
      .command("cancel <id>")
      .description("end a task or a forest, and its agents; worktrees and branches stay")
      .option("--reason <text>", "why"),
    async ([id = ""], options) =>
      (await isForest(id)) ? (await forests()).cancel(id, options) : (await tasks()).cancel(id, options),
  );
  reporting(
    task.command("clean [id]").description("remove finished tasks' worktrees, but none with work that is nowhere else"),
    async ([id]) => (await import("./clean.ts")).clean(id),
  );
  reporting(
    task.command("import <file>").description("take a task file into this clone; it runs nothing"),
    async ([file = ""]) => (await import("../machines/sync.ts")).importTask(file),
  );
  reporting<{ keep?: "mine" | "theirs" }>(
    task
      .command("settle <id>")
      .description("show both sides of a fork, or choose one")
      .addOption(new Option("--keep <side>", "the side that goes on").choices(["mine", "theirs"])),
    async ([id = ""], options) => (await import("../machines/sync.ts")).settleFork(id, options),
  );
  reporting<{ schema?: boolean }>(
    task
      .command("workflows")
      .description("check and list the workflows")
      .option("--schema", "print their JSON Schema instead"),
    async (_, options) => (await tasks()).workflows(options),
  );

  reporting<PlanOptions>(
    root
      .command("plan")
      .description("have a planner split a spec into a forest of tasks, for you to approve")
      .argument("<spec>", "a file, - for stdin, or the text itself; or a forest file of your own")
      .option("-o, --output <file>", "where the forest file goes (default: in .holdstrue/forests/)")
      .option("--workflow <name>", "the workflow that its tasks follow (default: fix)")
      .option("--agent <name>", "who plans", agent)
      .option("--unsandboxed-checks", "let the set-up and checks run outside the agent's sandbox")
      .addOption(
        new Option("--check", "only validate a forest file, and draw it as Mermaid").conflicts([
          "output",
          "workflow",
          "agent",
        ]),
      ),
    async ([spec = ""], options) => (await import("./plan.ts")).plan(spec, options),
  );
  reporting<RunCommandOptions>(
    root
      .command("run")
      .description("take a task or a forest to delivery, or on from where it stopped")
      .argument("<id>", "a task's or a forest's id, or a forest file")
      .option("-j, --jobs <count>", "how many of a forest's tasks run at once (default: 2)", positive)
      .option("--agent <name>", "who does the work, or ROLE=NAME or STAGE=NAME; may be repeated", agent)
      .option("--dry-run", "only set the worktree up, and try the checks on the base")
      .option("--retry", "go on after it has failed or stalled, with its budgets renewed")
      .option("--repin", "judge it by its checks as the config now has them")
      .option("--unsandboxed-checks", "let the checks run outside the agent's sandbox")
      .option("--take-over", "run it although the last sync found it running on another machine")
      .option("--temporal <address>", "let the workers at this Temporal server run it")
      .option("--namespace <name>", NAMESPACE)
      .option("--task-queue <name>", QUEUE)
      .option("--remote <name>", "with --temporal: the git remote that the workers use")
      .option("--heartbeat <seconds>", "with --temporal: how long a worker may be silent (default: 60)", seconds),
    async ([id = ""], options) => (await import("./run.ts")).run(id, options),
  );
  root
    .command("worker")
    .description("run the steps that a Temporal server hands out, in this clone")
    .requiredOption("--temporal <address>", "the server's host and port")
    .option("--namespace <name>", NAMESPACE)
    .option("--task-queue <name>", QUEUE)
    .option("--remote <name>", "the git remote's name or URL (default: origin, or the only one)")
    .option("-j, --jobs <count>", "how many tasks it works on at once", positive, 2)
    .option("--poll <seconds>", "how often it looks at the remote for a person's word", seconds, 10)
    .option("--unsandboxed-checks", "let the checks run outside the agent's sandbox")
    .addOption(new Option("--job").hideHelp())
    .action(async (options: WorkerOptions) => (await import("../machines/worker.ts")).worker(options));
  reporting<SyncOptions>(
    root
      .command("sync")
      .description("exchange tasks, their branches and the facts through a git remote")
      .argument("[remote]", "its name or URL (default: origin, or the only one)")
      .option("--publish", "also send your own commits that a task rests on and the remote lacks")
      .option(
        "--allow <name>",
        "send a file or log that was held back; may be repeated",
        (name, names: string[] = []) => [...names, name],
      ),
    async ([remote], options) => (await import("../machines/sync.ts")).sync(remote, options),
  );
}

export function addGateCommands(root: Command): void {
  const gate = root.command("gate").description("decide what only a person can");

  reporting(gate.command("list").description("the gates that are open"), async () => (await gates()).list());
  reporting(
    gate.command("show <task>").description("its background, diff, evidence, risks, options and recommendation"),
    async ([id = ""]) => ((await isForest(id)) ? (await planGates()).show(id) : (await gates()).show(id)),
  );
  reporting<{ option?: string }>(
    gate
      .command("approve <task>")
      .description("let the task go on")
      .option("--option <id>", "your choice (default: the recommended one)"),
    async ([id = ""], options) =>
      (await isForest(id)) ? (await planGates()).approve(id, options) : (await gates()).approve(id, options),
  );
  reporting<{ reason: string; type?: FailureType }>(
    gate
      .command("reject <task>")
      .description("send the work back")
      .requiredOption("--reason <text>", "what is wrong, for the next attempt")
      .addOption(
        new Option("--type <type>", "what is at fault (default: design before the code, review after it)").choices(
          REJECTION_TYPES,
        ),
      ),
    async ([id = ""], options) =>
      (await isForest(id)) ? (await planGates()).reject(id, options) : (await gates()).reject(id, options),
  );
}

function limit(written: string, earlier: Partial<Limits> = {}): Partial<Limits> {
  const [key = "", value = ""] = written
    .toLowerCase()
    .split(/=(.*)/s)
    .map((part) => part.trim());
  const read = readLimit(key, value);
  if (read === undefined)
    throw new InvalidArgumentError(suggestion(key, Object.keys(limitsSchema.shape), "limits").replace(/\.$/, ""));

  const parsed = limitsSchema.safeParse({ [key]: read });
  if (!parsed.success) throw new InvalidArgumentError(`It ${parsed.error.issues[0]?.message}`);
  return { ...earlier, ...limitsIn(parsed.data) };
}

function agent(written: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, part = "", name = ""] = /^(?:([^=]*)=)?(.*)$/s.exec(written) ?? [];
  return { ...earlier, [part]: name };
}
