import { Command, CommanderError, Option } from "commander";
import { description, version } from "../../package.json";
import { PROOF_COMMAND } from "../hosts/claude/proof.ts";
import { proveRunning } from "../hosts/claude/proof-run.ts";
import { exec } from "../hosts/exec/exec.ts";
import { HOOKS } from "../hosts/hooks/all.ts";
import { PLUGIN_HOSTS } from "../hosts/plugin/setups.ts";
import { SETUPS } from "../hosts/settings/all.ts";
import { tidyStore } from "../session/upkeep.ts";
import { codeOf, orUndefined } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import { homeFolder } from "../workspace/home.ts";
import { describeError } from "../workspace/user-files.ts";
import { age, port, positive, price, repeated } from "./arguments.ts";
import { addBackgroundCommand } from "./checks/background.ts";
import { type CheckOptions, check } from "./checks/check.ts";
import { arrangeHelp } from "./help.ts";
import { addFactCommands } from "./knowledge/fact-commands.ts";
import { addMapCommand } from "./knowledge/map-command.ts";
import { addSliceCommand } from "./knowledge/slice-command.ts";
import { log } from "./ledger/log.ts";
import { status } from "./ledger/status.ts";
import { addLossCommands } from "./losses/commands.ts";
import { addKeyCommands } from "./machines/key-commands.ts";
import { addTaskFileCommands } from "./machines/task-file-commands.ts";
import { addEvalCommand } from "./measure/eval-command.ts";
import type { ReplayOptions } from "./measure/replay.ts";
import type { DemoOptions } from "./setup/demo.ts";
import { doctor } from "./setup/doctor.ts";
import { init } from "./setup/init.ts";
import { type PruneOptions, prune } from "./setup/prune.ts";
import { trust } from "./setup/trust.ts";
import { uninstall } from "./setup/uninstall.ts";
import { addGateCommands, addTaskCommands } from "./tasks/commands.ts";
import { type CommandCall, invocation, invoke } from "./terminal/invocation.ts";
import { complain, currentWorktree, print, type Report, reporting } from "./terminal/report.ts";
import type { UiOptions } from "./ui.ts";

// A hook loads this bundle for it, when the config has changed.
export { validateConfig } from "../config/validate.ts";

/**
 * Carries out one command in this process, in its folder and with its environment, and returns the exit code.
 * `exec` and `worker` need a process of their own, and so do `hook` and `mcp`, which the launcher answers.
 */
export function main(given: CommandCall): Promise<number> {
  return invoke(given, async () => {
    try {
      await program().parseAsync(given.args, { from: "user" });
    } catch (error) {
      if (!(error instanceof CommanderError)) complain(describeError(error));
      else if (error.exitCode !== 0) invocation().exitCode = 2;
    }
  });
}

/** Carries out the command that this process was started with. */
export async function runMain(): Promise<void> {
  const { argv, stdout, stderr } = process;
  stderr.on("error", () => undefined);
  stdout.on("error", (error) => {
    // A reader such as `head` may go away before all is written.
    if (codeOf(error) === "EPIPE" || codeOf(error) === "ECONNRESET") return;

    stderr.write(`holdstrue: ${describeError(error, "stdout")}\n`);
    process.exitCode = 2;
  });

  const exitCode = await main({ args: argv.slice(2), stdout, stderr, startedAt: performance.timeOrigin });
  process.exitCode ??= exitCode;
}

export function program(): Command {
  const root = new Command("holdstrue")
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .exitOverride();
  root.configureOutput({
    writeOut: (text) => invocation().stdout.write(text),
    writeErr: (text) => invocation().stderr.write(text),
    outputError: (message, write) =>
      write(`holdstrue: ${plain(message.trim().replace(/^error: |\.$/g, ""), 500)}. See --help.\n`),
  });

  root.hook("postAction", (_, command) => keepUpAfter(command.name()));

  function reports<Options>(
    name: string,
    summary: string,
    report: (options: Options) => Report | Promise<Report>,
  ): Command {
    const command = root.command(name).description(summary).option("--json", "print JSON");
    return command.action(async (options: Options & { json?: boolean }) =>
      print(await report(options), options.json === true),
    );
  }

  const hosts = [...SETUPS, ...PLUGIN_HOSTS].map(({ name }) => name).join(", ");
  reports("init", "add the hooks and the MCP server to this repository", init)
    .option("--host <name>", `${hosts}; may be repeated (default: those found)`, repeated)
    .option("--team", "write files to commit, instead of a trial for you alone")
    .addOption(
      new Option(
        "--hooks <route>",
        "how tool calls reach holdstrue (default: mcp for you alone, command for a team)",
      ).choices(["mcp", "command"]),
    )
    .option("--collect", "also make long sessions of Claude Code and Codex cheaper, by shortening their history")
    .option("--no-collect", "switch that off again (default: keep the earlier choice)")
    .option("--dry-run", "only say what would be written");
  reports("trust", "let the config's commands run, as it now stands", trust);
  root
    .command("check")
    .description("run the checks that have no current passing receipt")
    .argument("[name...]", "the checks to run (default: all but the manual ones)")
    .option("--force", "run them even if they have one")
    .addOption(new Option("--status", "run nothing").conflicts(["force", "prove"]))
    .addOption(
      new Option("--related", "run only the tests near the change, up to the first failure").conflicts([
        "status",
        "force",
        "prove",
        "markdown",
      ]),
    )
    .option("--prove", "also run the changed tests on the code as it was before")
    .option("--base <commit>", "where the work began, for findings, --related and --prove")
    .addOption(new Option("--markdown", "print a table for a pull request").conflicts("json"))
    .option("--json", "print JSON")
    .action(async (names: string[], options: CheckOptions) =>
      print(await check(names, options), options.json === true),
    );
  addBackgroundCommand(root);
  addLossCommands(root);
  addFactCommands(root);
  addTaskCommands(root);
  addTaskFileCommands(root);
  addGateCommands(root);
  addMapCommand(root);
  addSliceCommand(root);
  addKeyCommands(root);
  addEvalCommand(root);
  reports(
    "doctor",
    "prove that the hooks fire, examine the store and the snapshots, and show recent faults",
    doctor,
  ).option("--restore", "if the tasks and facts are damaged, keep that file and recover what can be");
  const pruning = root
    .command("prune")
    .description("remove what the store and the snapshots no longer need, or forget the copies of a path")
    .argument("[path...]", "files or folders whose copies are to go at once")
    .option("--older-than <time>", "what has been unused for this long, such as 7d (default: 30d)", age)
    .option("--dry-run", "only say what would go");
  reporting<PruneOptions>(pruning, async (paths, options) => prune(paths, options));
  reports("status", "show what each live context knows, and what of it is stale", status).option(
    "--all",
    "add ended contexts, and list every file",
  );
  reports("log", "show each verdict with its reason", log)
    .option("--session <id>", "only sessions whose id starts with this")
    .option("--limit <count>", "how many of the latest calls", positive, 100)
    .option("--result <id>", "print a tool result that was collected, by the id in its stub", positive);
  root
    .command("replay")
    .description("show what holdstrue would have done in recorded runs")
    .argument("[path...]", "files or folders (default: this repository's own sessions)")
    .option("--html <file>", "also write a page with a timeline of each run")
    .option("--cache-read <price>", "the price of cached input, where uncached is 1 (default: the model's)", price)
    .option("--cache-write <price>", "the price of writing input to the cache (default: the model's)", price)
    .option("--json", "print JSON")
    .action(async (paths: string[], options: ReplayOptions) => {
      // Loaded here, so that the other commands do not wait for it.
      const { replay } = await import("./measure/replay.ts");
      print(await replay(paths, options), options.json === true);
    });
  root
    .command("ui")
    .description("open the dashboard: what needs you, what your agents do, and what holds")
    .option("--port <number>", "on 127.0.0.1 (default: one that is free)", port)
    .option("--no-open", "only print the address")
    .option("--json", "print JSON")
    .action(async (options: UiOptions) => (await import("./ui.ts")).ui(options));
  root
    .command("demo")
    .description("play a scripted agent through the hooks, in a temporary repository")
    .option("--workflow", "play a task instead: a failure routed back, a gate, a correction and a delivery")
    .addOption(new Option("--ui", "open the dashboard on demo data instead").conflicts("workflow"))
    .option("--json", "print JSON")
    .action(async (options: DemoOptions) => (await import("./setup/demo.ts")).demo(options));
  reports("uninstall", "take out what init put in", uninstall).option(
    "--delete-snapshots",
    "also delete the copies of uncommitted and ignored files, without asking",
  );

  root
    .command("exec")
    .description("run a command through the ledger, for an agent that has only a shell")
    .argument("<command...>", "a program with its arguments, or one argument that is a shell script")
    .requiredOption("--session <id>", "names the agent's context; use a new one when its history is cut")
    .option("--max-output <characters>", "longer output counts as seen only at its start and end", positive, 10_000)
    .passThroughOptions()
    .action(async (words: string[], options: { session: string; maxOutput: number }) => {
      if (options.session === "") throw new Error("--session is empty. Give each run of an agent its own id.");
      invocation().exitCode = await exec(words, options);
    });

  root
    .command(`${PROOF_COMMAND} <version> <pid>`, { hidden: true })
    .helpGroup("For agents and hosts:")
    .action((hostVersion: string, pid: string) => proveRunning(homeFolder(), hostVersion, Number(pid)));

  // The launcher answers `mcp` and `hook HOST` itself. These entries are for the help, and for mistaken arguments.
  root.command("mcp").description("serve the state, checks and facts to an agent, by MCP over stdio");
  root
    .command("hook")
    .description("answer a host's hook, whose payload is on stdin")
    .argument("<host>", [...HOOKS.keys()].join(", "));
  return arrangeHelp(root);
}

/** The commands that write much, or that someone uses who has no hooks. */
const WITH_UPKEEP = /^(run|sync|check)$/;

/** Upkeep is no part of the command, and so never fails it. */
function keepUpAfter(command: string): void {
  if (WITH_UPKEEP.test(command)) orUndefined(() => tidyStore(currentWorktree(), homeFolder()));
}
