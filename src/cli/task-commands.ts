import { type Command, InvalidArgumentError, Option } from "commander";
import { withoutControls } from "../basis/plain.ts";
import { redact } from "../basis/secrets.ts";
import type { Limits } from "../config/limits.ts";
import { limitsIn, limitsSchema, readLimit } from "../config/limits-schema.ts";
import { suggestion } from "../config/suggestion.ts";
import { type FailureType, REJECTION_TYPES } from "../tasks/contract.ts";
import { repeated } from "./arguments.ts";
import { reporting } from "./report.ts";
import type { RunOptions } from "./run.ts";
import type { NewOptions } from "./task.ts";

/** The code for tasks is loaded only here, so that the other commands do not wait for it. */
const tasks = () => import("./task.ts");
const gates = () => import("./gate.ts");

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
  reporting<{ trace?: boolean; plan?: boolean; report?: boolean }>(
    task
      .command("show <id>")
      .description("a task's card")
      .addOption(new Option("--trace", "add what happened, and why").conflicts(["plan", "report"]))
      .addOption(new Option("--plan", "print its plan page").conflicts("report"))
      .option("--report", "print its evidence, for a pull request"),
    async ([id = ""], options) => (await tasks()).show(id, options),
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
    async ([id = "", text = ""], options) => (await gates()).amend(id, text, options),
  );
  reporting<{ reason?: string }>(
    task
      .command("cancel <id>")
      .description("end a task and its agent; its worktree and branch stay")
      .option("--reason <text>", "why"),
    async ([id = ""], options) => (await tasks()).cancel(id, options),
  );
  reporting<{ schema?: boolean }>(
    task
      .command("workflows")
      .description("check and list the workflows")
      .option("--schema", "print their JSON Schema instead"),
    async (_, options) => (await tasks()).workflows(options),
  );

  reporting<RunOptions>(
    root
      .command("run <id>")
      .description("take a task to delivery, or on from where it stopped")
      .option("--agent <name>", "who does the work, or ROLE=NAME or STAGE=NAME; may be repeated", agent)
      .option("--retry", "go on after it has failed or stalled, with its budgets renewed")
      .option("--repin", "judge it by its checks as the config now has them")
      .option("--unsandboxed-checks", "let the checks run outside the agent's sandbox"),
    async ([id = ""], options) => (await import("./run.ts")).run(id, options),
  );
}

export function addGateCommands(root: Command): void {
  const gate = root.command("gate").description("decide what only a person can");

  reporting(gate.command("list").description("the gates that are open"), async () => (await gates()).list());
  reporting(
    gate.command("show <task>").description("its background, diff, evidence, risks, options and recommendation"),
    async ([id = ""]) => (await gates()).show(id),
  );
  reporting<{ option?: string }>(
    gate
      .command("approve <task>")
      .description("let the task go on")
      .option("--option <id>", "your choice (default: the recommended one)"),
    async ([id = ""], options) => (await gates()).approve(id, options),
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
    async ([id = ""], options) => (await gates()).reject(id, options),
  );
}

function constraint(written: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^\s*(\p{L}[\p{L}\p{N}_.-]{0,59})\s*=\s*(.*\S)\s*$/u.exec(written) ?? [];
  if (key === undefined || value === undefined)
    throw new InvalidArgumentError("It must be one word, =, and a value on one line");
  if (redact(written) !== written)
    throw new InvalidArgumentError("It seems to hold a credential, and a task's log is kept for good");
  return { ...earlier, [key]: withoutControls(value) };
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
